// SPDX-License-Identifier: GPL-2.0
/*
 * Over loopback and veth, a packet is queued to the sender's own CPU and delivered by a softirq. The
 * task that this softirq runs on proves nothing: the same softirq may also deliver packets from a
 * network card, or land on any task at an interrupt's end. So each packet is followed by its address,
 * from the task that sends it to its delivery.
 *
 * An address is reused once its packet is freed. So nothing is remembered beyond the softirq that
 * should have delivered it, and a packet that is put off to a later one has no sender.
 *
 * All of this is for one CPU, and runs with softirqs off or in one. On PREEMPT_RT those sections
 * can be preempted, and from 6.18 on they can overlap. A packet then loses its sender.
 */
#include <linux/interrupt.h>
#include <linux/netdevice.h>
#include <linux/percpu.h>

#include "compat/tracepoint.h"
#include "sender.h"
#include "unprivileged/identity.h"

#include <trace/events/irq.h>
#include <trace/events/napi.h>
#include <trace/events/net.h>

#define MAX_QUEUED 8

struct packet {
	const struct sk_buff *skb; /* these two are only ever compared; NULL for none */
	const struct net_device *device;
	struct offcpu_task sender;
};

struct packets {
	const struct sk_buff *outgoing; /* the last one that was handed to a device */
	struct packet delivering;
	const struct task_struct *deliverer; /* whom that softirq runs on; only ever compared */
	struct packet queued[MAX_QUEUED];
	unsigned int nr_queued;
};

static DEFINE_PER_CPU(struct packets, cpu_packets);

/*
 * NULL outside the contexts that own them: a few old drivers call netif_rx() from an interrupt.
 * Otherwise preemption is off until put_packets().
 */
static struct packets *get_packets(void)
{
	return softirq_count() && !hardirq_count() ? get_cpu_ptr(&cpu_packets) : NULL;
}

static void put_packets(void)
{
	put_cpu_ptr(&cpu_packets);
}

static const struct offcpu_task *current_sender(const struct packets *packets)
{
	return packets->delivering.skb && packets->deliverer == current && in_serving_softirq() ?
		       &packets->delivering.sender :
		       NULL;
}

static bool take_queued(struct packets *packets, const struct sk_buff *skb, struct packet *taken)
{
	unsigned int i;

	for (i = 0; i < packets->nr_queued; i++) {
		if (packets->queued[i].skb != skb)
			continue;
		*taken = packets->queued[i];
		packets->queued[i] = packets->queued[--packets->nr_queued];
		return true;
	}
	return false;
}

static void on_send(void *unused, struct sk_buff *skb)
{
	struct packets *packets = get_packets();
	struct packet stale;

	if (!packets)
		return;
	/* RPS has passed an earlier packet at this address to another CPU, which has freed it. */
	take_queued(packets, skb, &stale);
	packets->outgoing = skb;
	put_packets();
}

static void add_queued(struct packets *packets, const struct sk_buff *skb)
{
	struct packet *packet = &packets->queued[packets->nr_queued];
	const struct offcpu_task *earlier = current_sender(packets);

	packets->outgoing = NULL;
	if (!in_serving_softirq() && current->pid)
		identify_global(current, &packet->sender);
	else if (earlier)
		packet->sender = *earlier; /* forwarded, or an acknowledgment */
	else
		return;
	packet->skb = skb;
	packet->device = skb->dev;
	packets->nr_queued++;
}

/* A queueing discipline can make a task hand over the packets of others. Those are not outgoing. */
static void on_queue(void *unused, struct sk_buff *skb)
{
	struct packets *packets = get_packets();

	if (!packets)
		return;
	if (packets->outgoing == skb && packets->nr_queued < MAX_QUEUED)
		add_queued(packets, skb);
	put_packets();
}

/* A bridge receives a packet a second time, to pass it up to its own address. */
static bool is_passed_up(const struct packets *packets, const struct sk_buff *skb)
{
	return packets->delivering.skb == skb && current_sender(packets) &&
	       skb->dev->priv_flags & IFF_EBRIDGE;
}

static void on_deliver(void *unused, struct sk_buff *skb)
{
	struct packets *packets = get_packets();

	if (!packets)
		return;
	if (!is_passed_up(packets, skb)) {
		packets->deliverer = current;
		if (!in_serving_softirq() || !take_queued(packets, skb, &packets->delivering) ||
		    packets->delivering.device != skb->dev)
			packets->delivering.skb = NULL;
	}
	put_packets();
}

/* The same softirq goes on to other devices, which can wake tasks without delivering a packet. */
static void on_poll_end(void *unused, NAPI_POLL_PARAMS)
{
	struct packets *packets = get_packets();

	if (!packets)
		return;
	packets->delivering.skb = NULL;
	put_packets();
}

static void on_softirq_end(void *unused, unsigned int vector)
{
	struct packets *packets = get_packets();

	if (!packets)
		return;
	packets->delivering.skb = NULL;
	if (vector == NET_RX_SOFTIRQ)
		packets->nr_queued = 0;
	put_packets();
}

const struct offcpu_task *sender_of_current_packet(void)
{
	return current_sender(this_cpu_ptr(&cpu_packets));
}

/* The probes that clear a sender are registered first and removed last, so no stale one stays. */
static const struct probe probes[] = {
	{ "softirq_exit", on_softirq_end },  { "napi_poll", on_poll_end },
	{ "netif_receive_skb", on_deliver }, { "netif_rx", on_queue },
	{ "net_dev_queue", on_send },
};

static DEFINE_MUTEX(sender_mutex);
static unsigned int users;
static bool registered;

/* A kernel without networking lacks the tracepoints, and has no senders to find. */
void sender_get(void)
{
	CHECK_PROBE(softirq_exit, on_softirq_end);
	CHECK_PROBE(napi_poll, on_poll_end);
	CHECK_PROBE(netif_receive_skb, on_deliver);
	CHECK_PROBE(netif_rx, on_queue);
	CHECK_PROBE(net_dev_queue, on_send);

	mutex_lock(&sender_mutex);
	if (!users++)
		registered = !compat_probes_register(probes, ARRAY_SIZE(probes));
	mutex_unlock(&sender_mutex);
}

void sender_put(void)
{
	int cpu;

	mutex_lock(&sender_mutex);
	if (!--users && registered) {
		compat_probes_unregister(probes, ARRAY_SIZE(probes));
		/* A softirq may have been half way, and the next trace must not find its packet. */
		tracepoint_synchronize_unregister();
		for_each_possible_cpu(cpu)
			memset(per_cpu_ptr(&cpu_packets, cpu), 0, sizeof(struct packets));
	}
	mutex_unlock(&sender_mutex);
}
