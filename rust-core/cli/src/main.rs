//! `ferrodoop`: looks at a job's output, on HDFS or in a local folder, with no JVM.

mod chart;
mod check;
mod csv;
mod ddl;
mod input;
mod part;
mod print;
mod select;
mod site;
mod sources;
mod stats;
mod store;
mod table;
mod viewfs;

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use ferrodoop_engine::frontend::command;
use ferrodoop_engine::{Error, printable};

const PATHS: &str = "\
A PATH is a file, a glob or a job's folder. It is found as Hadoop finds it: on the default file system of
HADOOP_CONF_DIR, which is the local one if that is not set. An hdfs:// or file:// URI names its own.
Exit status: 0 done, 1 failed, 2 wrong usage.";

/// Look at the output of Ferrodoop's jobs
#[derive(Parser)]
#[command(name = "ferrodoop", version, after_help = PATHS)]
enum Command {
    /// List sizes and names
    #[command(after_help = PATHS)]
    Ls(print::Ls),
    /// Print the rows: as a table on a terminal, and plainly in a pipe
    #[command(after_help = PATHS)]
    Cat(print::Cat),
    /// Print the first rows
    #[command(after_help = PATHS)]
    Head {
        /// How many
        #[arg(short = 'n', long, default_value_t = 10)]
        rows: u64,
        #[command(flatten)]
        cat: print::Cat,
    },
    /// Show the rows and bytes of each part
    #[command(after_help = PATHS)]
    Stats(stats::Stats),
    /// Draw the ages of age-count, or the largest rows of another job
    #[command(after_help = PATHS)]
    Chart(chart::Chart),
    /// Confirm that a job finished, and that its parts are whole and in order
    #[command(after_help = PATHS)]
    Check(check::Check),
    /// Show the splits that a job over a collection would get, and why
    Plan(sources::Plan),
    /// Suggest a schema from a sample of a collection or of files, or print a table's DDL
    Schema(sources::Suggest),
    /// Print the script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

/// Shows what the engine has to say. `plan` wants its reasons too.
struct Notes;

impl log::Log for Notes {
    fn enabled(&self, about: &log::Metadata) -> bool {
        about.target().starts_with("ferrodoop")
    }

    fn log(&self, note: &log::Record) {
        if self.enabled(note.metadata()) {
            eprintln!("{}", printable(&note.args().to_string()));
        }
    }

    fn flush(&self) {}
}

fn run(command: Command) -> Result<()> {
    if let Some(folder) = std::env::var_os("HADOOP_CONF_DIR")
        .filter(|folder| !folder.is_empty() && !Path::new(folder).is_dir())
    {
        log::warn!("HADOOP_CONF_DIR names {}, which is no folder", folder.display());
    }
    // Once glibc has freed a block this large, it keeps twice as much free memory (see mallopt).
    // Otherwise it returns HDFS's packets to the kernel, and faults them in again.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
    // A pipe's usual 64 KiB would wake its reader more often. Anything but a pipe refuses this.
    let _ = rustix::pipe::fcntl_setpipe_size(io::stdout(), 1 << 20);
    // Standard output itself would cut each write at its last line end.
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let out = &mut io::BufWriter::with_capacity(128 << 10, stdout);
    let done = match command {
        Command::Ls(ls) => ls.run(out),
        Command::Cat(cat) => cat.run(None, out),
        Command::Head { rows, cat } => cat.run(Some(rows), out),
        Command::Stats(stats) => stats.run(out),
        Command::Chart(chart) => chart.run(out),
        Command::Check(check) => check.run(out),
        Command::Plan(plan) => plan.run(out),
        Command::Schema(suggest) => suggest.run(out),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "ferrodoop", &mut script);
            Ok(out.write_all(&script)?)
        }
    };
    let flushed = out.flush();
    done.and(flushed.map_err(Into::into))
}

fn main() -> ExitCode {
    let arguments: Vec<_> =
        std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(wrong) => {
            eprint!("{}", command::without_secrets(wrong.to_string(), &arguments));
            return ExitCode::from(2);
        }
    };
    if log::set_logger(&Notes).is_ok() {
        log::set_max_level(if matches!(command, Command::Plan(_)) {
            log::LevelFilter::Info
        } else {
            log::LevelFilter::Warn
        });
    }
    let Err(error) = run(command) else { return ExitCode::SUCCESS };
    if error
        .downcast_ref()
        .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    eprintln!(
        "ferrodoop: {}",
        printable(&command::without_secrets(format!("{error:#}"), &arguments))
    );
    ExitCode::from(if matches!(error.downcast_ref(), Some(Error::Usage(_))) { 2 } else { 1 })
}
