//! What a job does: its settings, its typed plan, and what a sample of its input decides.

mod explain;
mod input_survey;
mod jobs;
mod pipeline;
pub(crate) mod presets;
mod receipt;
mod replan;
pub(crate) mod rows;
mod sampling;
mod schedule;
mod settings;
mod sink;
mod source;
mod stage;
mod table;
mod text_types;

pub(crate) use input_survey::Surveyor;
pub use jobs::{FollowUp, Job, JobPlan};
pub(crate) use pipeline::Pipeline;
pub use presets::{record_type, traffic};
pub use receipt::Receipt;
pub use replan::remedy;
pub use schedule::{Capacity, Schedule, SplitLoad, is_too_large_to_fuse};
pub use settings::Settings;
pub use sink::{FileFormat, SinkPlan};
pub use source::{SourcePlan, Splits, Splitting};
pub use stage::Stage;
pub(crate) use stage::{PartitionColumn, USUAL_MEMORY};
pub(crate) use text_types::WrittenTypes;
