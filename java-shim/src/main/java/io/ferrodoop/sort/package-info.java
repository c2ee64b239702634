/**
 * Sorting and partitioning for your own jobs. {@link io.ferrodoop.sort.NativeCollector} gives an
 * unchanged job the Rust sort. The two {@code Block} classes serve only the built-in jobs.
 */
package io.ferrodoop.sort;
