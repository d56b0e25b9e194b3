package weir.support;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.fluss.metadata.AggFunction;
import org.apache.fluss.metadata.Schema;
import org.apache.fluss.metadata.TableDescriptor;
import org.apache.fluss.types.DataType;
import org.apache.fluss.types.DataTypes;

/** A short way to write a table's descriptor. A column is its name and its SQL type: {@code "id INT NOT NULL"}. */
public final class TableSpec {
  private final Schema.Builder schema = Schema.newBuilder();
  private final Map<String, String> options = new TreeMap<>();
  private final Map<String, String> customProperties = new TreeMap<>();
  private final List<String> partitionKeys = new ArrayList<>();
  private List<String> bucketKeys = List.of();
  private Integer buckets;

  public static TableSpec table(String... columns) {
    TableSpec spec = new TableSpec();
    for (String column : columns) {
      spec.column(column);
    }
    return spec;
  }

  /** A table whose first column is its primary key. */
  public static TableSpec keyed(String... columns) {
    return table(columns).primaryKey(nameOf(columns[0]));
  }

  public TableSpec column(String column) {
    schema.column(nameOf(column), typeOf(column));
    return this;
  }

  public TableSpec column(String column, AggFunction function) {
    schema.column(nameOf(column), typeOf(column), function);
    return this;
  }

  /** Adds a column of each type, named c0, c1 and so on. */
  public TableSpec columnsOf(List<String> types) {
    for (int i = 0; i < types.size(); i++) {
      column("c" + i + " " + types.get(i));
    }
    return this;
  }

  public TableSpec primaryKey(String... names) {
    schema.primaryKey(names);
    return this;
  }

  public TableSpec autoIncrement(String name) {
    schema.enableAutoIncrement(name);
    return this;
  }

  public TableSpec buckets(int count, String... keys) {
    buckets = count;
    bucketKeys = List.of(keys);
    return this;
  }

  public TableSpec partitionedBy(String... names) {
    partitionKeys.addAll(List.of(names));
    return this;
  }

  /** Sets the option {@code table.NAME}. */
  public TableSpec option(String name, Object value) {
    options.put("table." + name, value.toString());
    return this;
  }

  public TableSpec customProperty(String name, String value) {
    customProperties.put(name, value);
    return this;
  }

  public TableDescriptor build() {
    TableDescriptor.Builder table = TableDescriptor.builder().schema(schema.build()).properties(options);
    if (buckets != null) {
      table.distributedBy(buckets, bucketKeys);
    }
    return table.customProperties(customProperties).partitionedBy(partitionKeys).build();
  }

  private static String nameOf(String column) {
    return column.substring(0, column.indexOf(' '));
  }

  private static DataType typeOf(String column) {
    return DataTypes.parse(column.substring(column.indexOf(' ') + 1));
  }
}
