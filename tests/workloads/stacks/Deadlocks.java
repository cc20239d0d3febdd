// SPDX-License-Identifier: GPL-2.0
// Four deadlocks, of two threads each, and a thread that queues behind one. Prints "stuck".

import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.ReentrantLock;

public class Deadlocks {
    static final CyclicBarrier inInitialisers = new CyclicBarrier(2);

    static class Settings {
        static int value = meet(inInitialisers) + Log.value;
    }

    static class Log {
        static int value = meet(inInitialisers) + Settings.value;
    }

    static int meet(CyclicBarrier barrier) {
        try {
            return barrier.await();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    static void hold(Object lock, Runnable then) {
        if (lock instanceof ReentrantLock) {
            ((ReentrantLock) lock).lock();
            then.run();
        } else {
            synchronized (lock) {
                then.run();
            }
        }
    }

    static void cross(String name, Object one, Object other) {
        CyclicBarrier both = new CyclicBarrier(2);
        new Thread(() -> hold(one, () -> { meet(both); hold(other, () -> { }); }), name + "-a").start();
        new Thread(() -> hold(other, () -> { meet(both); hold(one, () -> { }); }), name + "-b").start();
    }

    public static void main(String[] arguments) throws Exception {
        ReentrantLock wanted = new ReentrantLock();
        cross("monitors", new Object(), new Object());
        cross("locks", wanted, new ReentrantLock());
        cross("mixed", new Object(), new ReentrantLock());
        new Thread(() -> System.out.println(Settings.value), "classes-a").start();
        new Thread(() -> System.out.println(Log.value), "classes-b").start();
        Thread.sleep(2000);
        new Thread(() -> hold(wanted, () -> { }), "queued").start();
        Thread.sleep(2000);
        System.out.println("stuck");
    }
}
