// SPDX-License-Identifier: GPL-2.0
// Churn ROUND: naps in 200 classes with long, new names. Without ROUND, one thread naps for ever.
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

public class Churn extends ClassLoader {
    public static class Made implements Runnable {
        public void run() {
            nap(30);
        }
    }

    public static void nap(long ms) {
        try {
            Thread.sleep(ms);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** As a class file has it, with its length first. */
    static String constant(String text) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new DataOutputStream(bytes).writeUTF(text);
        return bytes.toString("ISO-8859-1");
    }

    Runnable make(String name) throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get("/tmp/Churn$Made.class"));
        bytes = new String(bytes, StandardCharsets.ISO_8859_1)
            .replace(constant("Churn$Made"), constant("Churn$" + name))
            .getBytes(StandardCharsets.ISO_8859_1);
        return (Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
    }

    static void stay() {
        for (;;)
            nap(700);
    }

    public static void main(String[] arguments) throws Exception {
        String padding = new String(new char[2000]).replace('\0', 'x');

        if (arguments.length == 0) {
            new Thread(Churn::stay, "the thread that stays").start();
            return;
        }
        for (int i = 0; i < 200; i++)
            new Churn().make("R" + arguments[0] + "_" + i + "_" + padding).run();
        nap(500);
    }
}
