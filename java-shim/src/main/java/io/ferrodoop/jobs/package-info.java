/**
 * The built-in jobs. {@code hadoop jar} runs them as commands, and {@link io.ferrodoop.jobs.Jobs}
 * gives them to a program that submits or chains them itself.
 */
package io.ferrodoop.jobs;
