import static org.apache.fluss.rpc.protocol.Errors.AUTHORIZATION_EXCEPTION;
import static org.assertj.core.api.Assertions.assertThat;
import static weir.support.Refusals.assertRefused;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import weir.flink.support.Sql;
import weir.support.Server;

/** Flink's procedures for ACLs, and a job that runs on what they grant. */
class AclProcedureTest {
  @AutoClose private final Sql root = session("root");
  @AutoClose private final Sql ada = session("ada");

  private static Sql session(String user) {
    Sql sql = new Sql(RuntimeExecutionMode.STREAMING);
    sql.run("""
        CREATE CATALOG weir WITH ('type' = 'fluss', 'bootstrap.servers' = '%s', 'client.security.protocol' = 'sasl',
          'client.security.sasl.mechanism' = 'PLAIN', 'client.security.sasl.username' = '%s',
          'client.security.sasl.password' = '%s+s3cret')""".formatted(Server.weir().address(), user, user));
    sql.run("USE CATALOG weir");
    return sql;
  }

  private static String entry(String resource, String operation) {
    return "+I[resource=\"%s\";permission=\"ALLOW\";principal=\"User:ada\";operation=\"%s\";host=\"*\"]".formatted(
        resource, operation);
  }

  @Test
  void grantsAreAddedListedUsedAndDropped() {
    root.run("CREATE TABLE shop.copy (id INT, name STRING)");
    assertThat(ada.rows("SHOW DATABASES")).isEmpty();
    assertRefused(AUTHORIZATION_EXCEPTION, () -> ada.run("CALL sys.add_acl('cluster', 'ALLOW', 'User:ada', 'ALL')"));

    root.run("CALL sys.add_acl('cluster.shop', 'ALLOW', 'User:ada', 'READ')");
    root.run("CALL sys.add_acl('cluster.shop.copy', 'ALLOW', 'User:ada', 'WRITE')");
    assertThat(root.rows("CALL sys.list_acl('ANY')"))
        .containsExactlyInAnyOrder(entry("cluster.shop", "READ"), entry("cluster.shop.copy", "WRITE"));
    assertThat(root.rows("CALL sys.list_acl('cluster.shop', 'ANY', 'User:ada', 'ANY', 'ANY')"))
        .containsExactly(entry("cluster.shop", "READ"));

    ada.run("USE shop");
    // From the snapshot of a keyed table, which the job leases.
    ada.query("SELECT id, name FROM shop.stock WHERE name = 'row 1'").expect("+I[1, row 1]");
    ada.run("INSERT INTO shop.copy VALUES (2, 'nut')");
    assertRefused(AUTHORIZATION_EXCEPTION, () -> ada.run("INSERT INTO shop.events VALUES (2, 'nut')"));
    ada.query("SELECT * FROM shop.copy").expect("+I[2, nut]");
    assertThat(ada.rows("SHOW DATABASES")).containsExactly("+I[shop]");

    root.run("CALL sys.drop_acl('ANY', 'ANY', 'User:ada', 'ANY', 'ANY')");
    assertThat(root.rows("CALL sys.list_acl('ANY')")).isEmpty();
    assertThat(ada.rows("SHOW DATABASES")).isEmpty();
  }
}
