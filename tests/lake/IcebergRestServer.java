import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** Iceberg's own REST catalog over SQLite, on loopback, in the folder given. It prints its URL once it serves. */
public final class IcebergRestServer {
  public static void main(String[] arguments) throws Exception {
    JdbcCatalog tables = new JdbcCatalog();
    tables.setConf(new Configuration());
    tables.initialize("test",
        Map.of("uri", "jdbc:sqlite:" + arguments[0] + "/catalog.db", "clients", "1", "warehouse",
            "file:" + arguments[0] + "/warehouse"));

    ServletContextHandler handler = new ServletContextHandler();
    handler.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(tables))), "/*");
    Server server = new Server(new InetSocketAddress("127.0.0.1", 0));
    server.setHandler(handler);
    server.start();
    System.out.println("http://127.0.0.1:" + server.getURI().getPort());
    // Its input ends when the test's process does, however that ends.
    System.in.read();
    System.exit(0);
  }
}
