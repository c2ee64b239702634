//! The library that the jar loads: conversions, handles and errors, and no logic.
//!
//! Each module serves the class of the same name in `io.ferrodoop.internal`. The rules:
//!
//! - Java holds ids, never pointers. A second close does nothing, and a use after close throws.
//! - An error or a panic becomes an `IOException`.
//! - Java is called only from the thread that called in. No Rust thread attaches to the JVM.

/// Exports static native methods. Each has a function of its name in the same module.
macro_rules! natives {
    ($class:literal: $(fn $name:ident($($arguments:tt)*) -> $result:tt $([$($array:tt)*])?;)*) => {
        use crate::error::Throw;
        $(const _: jni::NativeMethod = jni::native_method! {
            java_type = $class,
            error_policy = Throw,
            abi_check = UnsafeDebugOnly,
            static extern fn $name($($arguments)*) -> $result $([$($array)*])?,
        };)*
    };
}

mod allocator;
mod convert;
mod documents;
mod error;
mod handle;
mod host;
mod inputs;
mod map_task;
mod native_library;
mod native_reader;
mod native_writer;
mod per_record;
mod planner;
mod prefix_groups;
mod record_type;
mod registry;
mod reports;
mod sorting;
mod spark_table;
mod table_sync;
mod target_collection;
