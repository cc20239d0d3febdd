// SPDX-License-Identifier: GPL-2.0
// Pooled queue|semaphore|gc: eight threads share two connections to the slow upstream, or suffer full collections unless the file "calm" exists.
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;

public class Pooled {
    static final BlockingQueue<Socket> connections = new ArrayBlockingQueue<>(2);
    static final Semaphore permits = new Semaphore(2, true);
    static Object[] cache;

    static Socket borrow(String mode) throws InterruptedException {
        if (mode.equals("semaphore")) {
            permits.acquire();
        }
        return connections.take();
    }

    static Void handle(Socket client, String mode) throws Exception {
        client.getInputStream().read(new byte[512]);
        if (!mode.equals("gc")) {
            Socket connection = borrow(mode);
            connection.getOutputStream().write('?');
            connection.getInputStream().read();
            connections.add(connection);
            permits.release(mode.equals("semaphore") ? 1 : 0);
        }
        client.getOutputStream().write("HTTP/1.0 200 OK\r\n\r\nok".getBytes());
        client.close();
        return null;
    }

    static Void tidyCache() throws InterruptedException {
        for (;;) {
            Thread.sleep(1500);
            if (!new java.io.File("calm").exists()) {
                System.gc();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        ExecutorService workers = Executors.newFixedThreadPool(8);
        if (args[0].equals("gc")) {
            cache = new Object[300_000];
            java.util.Arrays.setAll(cache, i -> new int[8]);
            Executors.newSingleThreadExecutor().submit(Pooled::tidyCache);
        }
        while (connections.remainingCapacity() > 0) {
            connections.add(new Socket("127.0.0.1", 9003));
        }
        ServerSocket listener = new ServerSocket(8080);
        for (;;) {
            Socket client = listener.accept();
            workers.submit(() -> handle(client, args[0]));
        }
    }
}
