/**
 * Iceberg's own library, as {@code sync} uses it. These classes have a class loader of their own,
 * and exchange JSON with Rust's {@code sync} module.
 */
package io.ferrodoop.iceberg;
