//! Compressed files, known by the ends of their names as in Hadoop.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::ZlibDecoder;

use super::block_codecs::{self, BlockDecoder};
use super::files::Input;
use crate::{Error, Result};

type Decoder = fn(BufReader<Marked>) -> io::Result<Input>;

fn ending(path: &str) -> String {
    path.rsplit_once('.').map_or("", |(_, ending)| ending).to_ascii_lowercase()
}

fn decoder(ending: &str) -> Option<Decoder> {
    Some(match ending {
        "gz" => |input| Ok(Box::new(flate2::bufread::MultiGzDecoder::new(input))),
        "bz2" => |input| Ok(Box::new(::bzip2::bufread::MultiBzDecoder::new(input))),
        "zst" => |input| Ok(Box::new(zstd::Decoder::with_buffer(input)?)),
        "deflate" => |input| Ok(Box::new(Zlib(ZlibDecoder::new(input)))),
        "snappy" => |input| Ok(Box::new(BlockDecoder::new(input, block_codecs::snappy))),
        "lz4" => |input| Ok(Box::new(BlockDecoder::new(input, block_codecs::lz4))),
        "lzo" | "xz" | "zip" => {
            |_| Err(io::Error::other("this compression is not supported; use gzip, bzip2 or zstd"))
        }
        _ => return None,
    })
}

pub fn is_plain(path: &str) -> bool {
    decoder(&ending(path)).is_none()
}

/// The file's name, without its folder or the ending of its compression.
pub fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').filter(|_| !is_plain(path)).map_or(name, |(stem, _)| stem)
}

/// The same in lower case.
pub fn content_name(path: &str) -> String {
    stem(path).to_lowercase()
}

pub fn is_bzip2(path: &str) -> bool {
    ending(path) == "bz2"
}

pub fn is_splittable(path: &str) -> bool {
    is_plain(path) || is_bzip2(path)
}

/// About how many bytes of plain text take as long to read as one byte of this file.
pub fn weight(path: &str) -> u64 {
    match &ending(path)[..] {
        "bz2" => 32,
        "snappy" | "lz4" | "parquet" => 3,
        _ if is_plain(path) => 1,
        _ => 5,
    }
}

/// Wraps the file system's errors, to tell them from a decoder's.
struct Marked(Input);

impl Read for Marked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| io::Error::other(Error::Io(error.to_string())))
    }
}

/// One zlib stream after another, as Hadoop reads them.
struct Zlib(ZlibDecoder<BufReader<Marked>>);

impl Read for Zlib {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.0.read(buffer)?;
            if count > 0 || buffer.is_empty() || self.0.get_mut().fill_buf()?.is_empty() {
                return Ok(count);
            }
            let input = std::mem::replace(
                self.0.get_mut(),
                BufReader::with_capacity(0, Marked(Box::new(io::empty()))),
            );
            self.0.reset(input);
        }
    }
}

pub fn marked(input: Input) -> Input {
    Box::new(Marked(input))
}

fn decode(decoder: Decoder, input: Input) -> Result<Input> {
    decoder(BufReader::with_capacity(64 << 10, Marked(input)))
        .map_err(|error| Error::Data(error.to_string()))
}

/// The content of a file.
pub fn decompress(path: &str, input: Input) -> Result<Input> {
    match decoder(&ending(path)) {
        Some(decoder) => decode(decoder, input),
        None => Ok(marked(input)),
    }
}

/// The ending of the files of a Hadoop codec, which is empty if the class is not known.
pub fn ending_of_codec(class: &str) -> &str {
    match class.strip_prefix("org.apache.hadoop.io.compress.") {
        Some("DefaultCodec" | "DeflateCodec") => "deflate",
        Some("GzipCodec") => "gz",
        Some("BZip2Codec") => "bz2",
        Some("SnappyCodec") => "snappy",
        Some("Lz4Codec") => "lz4",
        Some("ZStandardCodec") => "zst",
        _ => "",
    }
}

/// The content of bytes that the Hadoop codec of this class has compressed.
pub fn by_codec(class: &str, input: Input) -> Result<Input> {
    decode(
        decoder(ending_of_codec(class))
            .ok_or_else(|| Error::Data(format!("the codec {class} is not supported")))?,
        input,
    )
}

/// What went wrong in reading the result of [`decompress`].
pub fn read_error(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error| {
        let fault =
            if error.kind() == io::ErrorKind::UnexpectedEof { "ends early" } else { "is corrupt" };
        Error::Data(format!("the compressed stream {fault} ({error})"))
    })
}
