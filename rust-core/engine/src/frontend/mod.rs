//! The command line of `hadoop jar`, and what the `ferrodoop` command needs.

pub mod command;
pub mod inspect;
pub mod report;
