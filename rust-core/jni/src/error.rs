//! The one way that a failure reaches Java.

use std::any::Any;

use ferrodoop_engine::{Error, printable};
use jni::errors::ErrorPolicy;
use jni::strings::JNIString;
use jni::{Env, jni_str};

pub struct Failure(Error);

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<jni::errors::Error> for Failure {
    fn from(error: jni::errors::Error) -> Self {
        Self(Error::Io(format!("JNI: {error}")))
    }
}

pub struct Throw;

impl<T: Default> ErrorPolicy<T, Failure> for Throw {
    type Captures<'env: 'call, 'call> = ();

    fn on_error<'env: 'call, 'call>(
        env: &mut Env<'env>,
        (): &mut (),
        failure: Failure,
    ) -> jni::errors::Result<T> {
        let class = match failure.0 {
            Error::Usage(_) => jni_str!("io/ferrodoop/internal/UsageException"),
            Error::Data(_) | Error::Missed(_) => {
                jni_str!("io/ferrodoop/internal/BadInputException")
            }
            Error::Io(_) | Error::Lost(_) | Error::Expired(_) => jni_str!("java/io/IOException"),
        };
        if !env.exception_check() {
            // The message may hold names and values from the data, and may end on a terminal.
            let lines: Vec<_> = failure.0.to_string().lines().map(printable).collect();
            // It reports the exception that it has thrown as an error.
            let _ = env.throw_new(class, JNIString::new(lines.join("\n")));
        }
        Ok(T::default())
    }

    fn on_panic<'env: 'call, 'call>(
        env: &mut Env<'env>,
        (): &mut (),
        panic: Box<dyn Any + Send>,
    ) -> jni::errors::Result<T> {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        let error =
            Error::Io(format!("Ferrodoop's Rust core panicked: {}", text.unwrap_or("no message")));
        Self::on_error(env, &mut (), error.into())
    }
}
