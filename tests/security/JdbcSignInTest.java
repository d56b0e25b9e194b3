import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

/** Arrow's JDBC driver for Flight SQL, where ada may read only shop.stock. */
class JdbcSignInTest {
  private static final String URL = System.getProperty("weir.url");

  @Test
  void aUserSeesAndReadsOnlyWhatIsGranted() throws SQLException {
    try (Connection connection = DriverManager.getConnection(URL, "ada", "ada+s3cret");
        Statement statement = connection.createStatement()) {
      try (ResultSet rows = statement.executeQuery("SELECT name FROM shop.stock WHERE id = 1")) {
        assertThat(rows.next()).isTrue();
        assertThat(rows.getString(1)).isEqualTo("row 1");
      }
      try (ResultSet tables = connection.getMetaData().getTables(null, "shop", "%", null)) {
        assertThat(tables.next()).isTrue();
        assertThat(tables.getString("TABLE_NAME")).isEqualTo("stock");
        assertThat(tables.next()).isFalse();
      }
      assertThatThrownBy(() -> statement.executeUpdate("DELETE FROM shop.stock"))
          .hasStackTraceContaining("no WRITE permission on the table shop.stock");
    }
  }

  @Test
  void aWrongPasswordOrNoneIsRefused() {
    assertThatThrownBy(() -> DriverManager.getConnection(URL, "ada", "wrong"))
        .hasStackTraceContaining("UNAUTHENTICATED");
    assertThatThrownBy(() -> DriverManager.getConnection(URL).createStatement().executeQuery("SELECT 1"))
        .hasStackTraceContaining("sign in");
  }
}
