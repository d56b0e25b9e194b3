import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Arrow's JDBC driver for Flight SQL, as a BI tool uses it. */
class JdbcTest {
  private static final String DATABASE = System.getProperty("weir.database");

  private static List<String> column(ResultSet rows, String name) throws SQLException {
    try (rows) {
      List<String> values = new ArrayList<>();
      while (rows.next()) {
        values.add(rows.getString(name));
      }
      return values;
    }
  }

  @Test
  void tablesAreListedAndAPreparedQueryRuns() throws SQLException {
    try (Connection connection = DriverManager.getConnection(System.getProperty("weir.url"));
        Statement statement = connection.createStatement()) {
      statement.execute("CREATE TABLE stock (id INT PRIMARY KEY NOT ENFORCED, name STRING, price DECIMAL(9, 2))");
      assertThat(statement.executeUpdate("INSERT INTO stock VALUES (1, 'bolt', 0.25), (2, 'nut', 0.10)")).isEqualTo(2);

      var catalogue = connection.getMetaData();
      assertThat(column(catalogue.getTables(null, DATABASE, "%", null), "TABLE_NAME")).containsExactly("stock");
      assertThat(column(catalogue.getColumns(null, DATABASE, "stock", "%"), "COLUMN_NAME"))
          .containsExactly("id", "name", "price");
      assertThat(column(catalogue.getPrimaryKeys(null, DATABASE, "stock"), "COLUMN_NAME")).containsExactly("id");

      try (PreparedStatement insert = connection.prepareStatement("INSERT INTO stock (id, name) VALUES (?, ?)")) {
        insert.setInt(1, 3);
        insert.setString(2, "washer");
        assertThat(insert.executeUpdate()).isEqualTo(1);
      }
      try (PreparedStatement query = connection.prepareStatement("SELECT name FROM stock WHERE id >= ? ORDER BY id")) {
        query.setInt(1, 2);
        assertThat(column(query.executeQuery(), "name")).containsExactly("nut", "washer");
        query.setInt(1, 3);
        assertThat(column(query.executeQuery(), "name")).containsExactly("washer");
      }
      assertThatThrownBy(() -> statement.executeQuery("SELECT colour FROM stock")).hasMessageContaining("colour");
    }
  }
}
