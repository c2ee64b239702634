/**
 * Input formats for traffic logs and for tables such as CSV. They combine small files, split large
 * ones and read compressed ones.
 */
package io.ferrodoop.text;
