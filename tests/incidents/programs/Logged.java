// SPDX-License-Identifier: GPL-2.0
// /log writes a line through logback's queue to the standard output, and /query holds one of HikariCP's two connections.
import ch.qos.logback.classic.AsyncAppender;
import ch.qos.logback.classic.Logger;
import com.zaxxer.hikari.HikariDataSource;
import java.net.ServerSocket;
import java.net.Socket;
import java.sql.Connection;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.slf4j.LoggerFactory;

public class Logged {
    static final Logger log = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    static final HikariDataSource pool = new HikariDataSource();

    static void query(String seconds) throws Exception {
        try (Connection connection = pool.getConnection()) {
            connection.createStatement().execute("select pg_sleep(" + seconds + ")");
        }
    }

    static Void handle(Socket client) throws Exception {
        byte[] request = new byte[512];
        client.getInputStream().read(request);
        String path = new String(request).split(" ")[1];
        if (path.equals("/log")) {
            log.warn("x".repeat(4000));
        } else if (path.startsWith("/query/")) {
            query(path.substring("/query/".length()));
        }
        client.getOutputStream().write("HTTP/1.0 200 OK\r\n\r\nok".getBytes());
        client.close();
        return null;
    }

    public static void main(String[] args) throws Exception {
        AsyncAppender queue = new AsyncAppender();
        queue.setContext(log.getLoggerContext());
        queue.setQueueSize(4);
        queue.addAppender(log.getAppender("console"));
        queue.start();
        log.detachAppender("console");
        log.addAppender(queue);
        pool.setJdbcUrl("jdbc:postgresql://127.0.0.1/postgres?user=user&sslmode=disable");
        pool.setMaximumPoolSize(2);
        ExecutorService workers = Executors.newFixedThreadPool(16);
        ServerSocket listener = new ServerSocket(8080);
        for (;;) {
            Socket client = listener.accept();
            workers.submit(() -> handle(client));
        }
    }
}
