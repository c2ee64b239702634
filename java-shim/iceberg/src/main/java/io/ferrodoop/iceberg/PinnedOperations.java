package io.ferrodoop.iceberg;

import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/**
 * Commits only on top of one version of a table. Iceberg would apply a transaction again to a later
 * one, in which other rows may have the positions that it deletes.
 */
record PinnedOperations(TableOperations table, TableMetadata version) implements TableOperations {
  /** The table has a later version. */
  static final class Overtaken extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  @Override
  public TableMetadata current() {
    return version;
  }

  @Override
  public TableMetadata refresh() {
    if (!table.refresh().metadataFileLocation().equals(version.metadataFileLocation())) {
      throw new Overtaken();
    }
    return version;
  }

  @Override
  public void commit(TableMetadata base, TableMetadata metadata) {
    table.commit(base, metadata);
  }

  @Override
  public FileIO io() {
    return table.io();
  }

  @Override
  public EncryptionManager encryption() {
    return table.encryption();
  }

  @Override
  public String metadataFileLocation(String name) {
    return table.metadataFileLocation(name);
  }

  @Override
  public LocationProvider locationProvider() {
    return table.locationProvider();
  }

  @Override
  public TableOperations temp(TableMetadata uncommitted) {
    return table.temp(uncommitted);
  }
}
