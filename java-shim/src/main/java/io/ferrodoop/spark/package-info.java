/**
 * Spark SQL's source for MongoDB and dumps, under the format {@code ferrodoop}, and its catalog.
 */
package io.ferrodoop.spark;
