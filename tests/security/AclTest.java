import static org.apache.fluss.rpc.protocol.Errors.AUTHORIZATION_EXCEPTION;
import static org.apache.fluss.security.acl.OperationType.READ;
import static org.apache.fluss.security.acl.OperationType.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weir.support.Refusals.assertRefused;
import static weir.support.Row.row;
import static weir.support.TableSpec.keyed;
import static weir.support.Waiting.await;
import static weir.support.Waiting.eventually;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.fluss.client.Connection;
import org.apache.fluss.client.ConnectionFactory;
import org.apache.fluss.client.table.Table;
import org.apache.fluss.client.table.scanner.log.LogScanner;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.row.BinaryString;
import org.apache.fluss.row.GenericRow;
import org.apache.fluss.security.acl.AccessControlEntry;
import org.apache.fluss.security.acl.AccessControlEntryFilter;
import org.apache.fluss.security.acl.AclBinding;
import org.apache.fluss.security.acl.AclBindingFilter;
import org.apache.fluss.security.acl.FlussPrincipal;
import org.apache.fluss.security.acl.OperationType;
import org.apache.fluss.security.acl.PermissionType;
import org.apache.fluss.security.acl.Resource;
import org.apache.fluss.security.acl.ResourceFilter;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import weir.support.Client;
import weir.support.Server;
import weir.support.TestTable;

/** ACLs through the Java client. root is a super user, and each test has a database of its own. */
class AclTest {
  @AutoClose private final Client root = new Client(Server.weir(), signIn("root"));
  private final TestTable stock = root.create(keyed("id INT", "name STRING").buckets(1));
  private final Resource table = Resource.table(stock.path());
  private final Connection ada = ConnectionFactory.createConnection(Configuration.fromMap(signIn("ada")));

  private static Map<String, String> signIn(String user) {
    return Map.of("bootstrap.servers", Server.weir().address(), "client.security.protocol", "sasl",
        "client.security.sasl.mechanism", "PLAIN", "client.security.sasl.username", user,
        "client.security.sasl.password", user + "+s3cret");
  }

  private static AclBinding forAda(OperationType operation, Resource resource, String host) {
    return new AclBinding(
        resource, new AccessControlEntry(new FlussPrincipal("ada", "User"), host, operation, PermissionType.ALLOW));
  }

  private AclBindingFilter onTable(OperationType operation) {
    return new AclBindingFilter(new ResourceFilter(table.getType(), table.getName()),
        new AccessControlEntryFilter(null, null, operation, PermissionType.ANY));
  }

  private void grant(OperationType operation) {
    await(root.admin().createAcls(List.of(forAda(operation, table, "*"))).all());
  }

  @Test
  void entriesAreCreatedListedAndDropped() {
    AclBinding reads = forAda(READ, table, "*");
    AclBinding writes = forAda(WRITE, table, "127.0.0.1");
    AclBinding bad = forAda(READ, table, "nowhere");
    var created = root.admin().createAcls(List.of(reads, writes, bad)).getFutures();
    await(created.get(writes));
    assertThatThrownBy(() -> await(created.get(bad))).hasStackTraceContaining("IP address");

    assertThat(await(root.admin().listAcls(onTable(OperationType.ANY)))).containsExactlyInAnyOrder(reads, writes);
    assertThat(await(ada.getAdmin().listAcls(AclBindingFilter.ANY))).contains(reads, writes);
    assertRefused(
        AUTHORIZATION_EXCEPTION, ada.getAdmin().createAcls(List.of(forAda(READ, Resource.cluster(), "*"))).all());
    assertRefused(AUTHORIZATION_EXCEPTION, ada.getAdmin().dropAcls(List.of(onTable(READ))).all());

    assertThat(await(root.admin().dropAcls(List.of(onTable(READ), onTable(OperationType.DROP))).all()))
        .containsExactly(reads);
    assertThat(await(root.admin().listAcls(onTable(OperationType.ANY)))).containsExactly(writes);
  }

  @Test
  void aTableIsUnseenUntilSomethingIsGrantedOnIt() {
    assertThat(await(ada.getAdmin().listTables(root.database()))).isEmpty();
    assertThat(await(ada.getAdmin().tableExists(stock.path()))).isFalse();
    assertRefused(AUTHORIZATION_EXCEPTION, ada.getAdmin().getTableInfo(stock.path()));
    grant(WRITE);
    assertThat(await(ada.getAdmin().listTables(root.database()))).containsExactly(stock.path().getTableName());
    assertThat(await(ada.getAdmin().listDatabases())).doesNotContain(root.database());
    assertRefused(AUTHORIZATION_EXCEPTION, ada.getAdmin().dropTable(stock.path(), false));
  }

  @Test
  void aWriterCannotReadAndIsStoppedWhenItsGrantGoes() {
    grant(WRITE);
    Table handle = ada.getTable(stock.path());
    var writer = handle.newUpsert().createWriter();
    await(writer.upsert(GenericRow.of(1, BinaryString.fromString("bolt"))));
    assertRefused(AUTHORIZATION_EXCEPTION, handle.newLookup().createLookuper().lookup(GenericRow.of(1)));
    await(root.admin().dropAcls(List.of(onTable(WRITE))).all());
    assertRefused(AUTHORIZATION_EXCEPTION, writer.upsert(GenericRow.of(1, BinaryString.fromString("nut"))));
    assertThat(stock.lookup(1)).isEqualTo(row(1, "bolt"));
  }

  @Test
  void aReaderCannotWriteAndIsStoppedWhenItsGrantGoes() throws Exception {
    stock.upsert(row(1, "bolt"));
    grant(READ);
    Table handle = ada.getTable(stock.path());
    assertThat(await(handle.newLookup().createLookuper().lookup(GenericRow.of(1))).getSingletonRow()).isNotNull();
    try (LogScanner scanner = handle.newScan().createLogScanner()) {
      scanner.subscribeFromBeginning(0);
      eventually(() -> assertThat(scanner.poll(Duration.ofMillis(100)).count()).isEqualTo(1));
      assertRefused(
          AUTHORIZATION_EXCEPTION, () -> await(handle.newUpsert().createWriter().upsert(GenericRow.of(2, null))));
      grant(OperationType.DESCRIBE);
      await(root.admin().dropAcls(List.of(onTable(READ))).all());
      eventually(() -> assertRefused(AUTHORIZATION_EXCEPTION, () -> scanner.poll(Duration.ofMillis(100))));
    }
  }
}
