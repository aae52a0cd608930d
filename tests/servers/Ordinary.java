import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;

/** What every runtime must manage in the jail: a thread, a child, a file and, given a URL, TLS. */
public class Ordinary {
    public static void main(String[] urls) throws Exception {
        Thread thread = new Thread(() -> System.out.println("thread"));
        thread.start();
        thread.join();
        Process child = new ProcessBuilder("echo", "child").start();
        System.out.print(new String(child.getInputStream().readAllBytes()));
        Path file = Files.writeString(Files.createTempFile("ordinary", null), "file");
        // To another file system, where a runtime falls back on sendfile.
        System.out.println(Files.readString(Files.copy(file, Path.of("/dev/shm/ordinary"))));
        for (String url : urls) {
            HttpRequest request = HttpRequest.newBuilder(URI.create(url)).build();
            System.out.println(HttpClient.newHttpClient()
                .send(request, HttpResponse.BodyHandlers.discarding()).statusCode());
        }
    }
}
