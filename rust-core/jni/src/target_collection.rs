//! What happens to a job's collection before its tasks and after them.

use ferrodoop_engine::plan::{SinkPlan, Stage};
use jni::Env;
use jni::objects::{JByteArray, JClass, JObject};
use jni::sys::jint;

use crate::convert;
use crate::error::Result;

natives! { "io.ferrodoop.internal.TargetCollection":
    fn apply(step: jint, plan: jbyte[], settings: JObject) -> void;
}

/// `step` is the number of a constant of Java's enum. The plan is null in a user's own job.
fn apply(env: &mut Env, _: JClass, step: jint, plan: JByteArray, settings: JObject) -> Result<()> {
    let settings = convert::settings(env, &settings)?;
    let options = match convert::optional_stage(env, &plan)? {
        Some(Stage { sink: SinkPlan::Collection(options), .. }) => options,
        _ => settings.write_options(),
    };
    Ok(match step {
        0 => options.check(&settings.endpoints),
        1 => options.set_up(&settings.endpoints),
        2 => options.commit(&settings.endpoints),
        _ => options.abort(&settings.endpoints),
    }?)
}
