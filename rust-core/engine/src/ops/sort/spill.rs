//! Blocks of rows on the local disk.
//!
//! A spill file has no name, so the kernel removes it even if its task is killed. It is encrypted and
//! authenticated with a key that only this process has, so it needs none of Hadoop's settings for
//! intermediate data.
//!
//! ```text
//! block = its stored length in four little-endian bytes, then AES-GCM's ciphertext and tag
//! ```

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::error::Unspecified;

use crate::{Error, Result};

const HEADER: u64 = 4;

pub struct SpillFile {
    file: File,
    key: LessSafeKey,
    folder: PathBuf,
}

/// No two blocks of a file have one offset.
fn nonce(offset: u64) -> Nonce {
    let mut bytes = [0; 12];
    bytes[..8].copy_from_slice(&offset.to_le_bytes());
    Nonce::assume_unique_for_key(bytes)
}

fn failure(folder: &Path, cause: io::Error) -> Error {
    Error::from(cause).at(format_args!("a spill file in {}", folder.display()))
}

fn damaged(_: Unspecified) -> io::Error {
    io::Error::other("a block is damaged")
}

impl SpillFile {
    /// Takes a block off the front of a range of offsets.
    pub fn read(&self, offsets: &mut Range<u64>) -> Result<Vec<u8>> {
        let mut read = || {
            let mut length = [0; HEADER as usize];
            self.file.read_exact_at(&mut length, offsets.start)?;
            let end = offsets.start + HEADER + u64::from(u32::from_le_bytes(length));
            if end > offsets.end {
                return Err(damaged(Unspecified));
            }
            let mut block = vec![0; u32::from_le_bytes(length) as usize];
            self.file.read_exact_at(&mut block, offsets.start + HEADER)?;
            let plain = self.key.open_in_place(nonce(offsets.start), Aad::empty(), &mut block);
            let length = plain.map_err(damaged)?.len();
            block.truncate(length);
            offsets.start = end;
            Ok(block)
        };
        read().map_err(|cause| failure(&self.folder, cause))
    }
}

/// Appends to a spill file. What it has written can be read at once.
pub struct SpillWriter {
    pub file: Arc<SpillFile>,
    pub length: u64,
}

impl SpillWriter {
    pub fn create(folder: &Path) -> Result<Self> {
        let create = || {
            let mut secret = [0; 32];
            let key = aws_lc_rs::rand::fill(&mut secret)
                .and_then(|()| UnboundKey::new(&AES_256_GCM, &secret))
                .map_err(|_| io::Error::other("the system gives no random key"))?;
            let file = tempfile::tempfile_in(folder)?;
            Ok(SpillFile { file, key: LessSafeKey::new(key), folder: folder.into() })
        };
        Ok(Self { file: create().map_err(|cause| failure(folder, cause))?.into(), length: 0 })
    }

    pub fn append(&mut self, mut block: Vec<u8>) -> Result<()> {
        let SpillFile { file, key, folder } = &*self.file;
        let mut write = || {
            key.seal_in_place_append_tag(nonce(self.length), Aad::empty(), &mut block)
                .map_err(damaged)?;
            file.write_all_at(&(block.len() as u32).to_le_bytes(), self.length)?;
            file.write_all_at(&block, self.length + HEADER)
        };
        write().map_err(|cause| failure(folder, cause))?;
        self.length += HEADER + block.len() as u64;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_disk_sees_no_row_and_a_changed_byte_is_refused() {
        let mut writer = SpillWriter::create(&std::env::temp_dir()).unwrap();
        writer.append(b"a secret".into()).unwrap();
        assert_eq!(writer.file.read(&mut (0..writer.length)).unwrap(), b"a secret");

        let mut stored = vec![0; writer.length as usize];
        writer.file.file.read_exact_at(&mut stored, 0).unwrap();
        assert!(memchr::memmem::find(&stored, b"secret").is_none());
        for (at, byte) in (0..).zip(stored) {
            writer.file.file.write_all_at(&[!byte], at).unwrap();
            let error = writer.file.read(&mut (0..writer.length)).unwrap_err();
            assert!(error.to_string().ends_with("a block is damaged"), "{error}");
            writer.file.file.write_all_at(&[byte], at).unwrap();
        }
    }

    #[test]
    fn a_missing_folder_is_named() {
        let error = SpillWriter::create("/no/such".as_ref()).err().unwrap();
        assert!(error.to_string().starts_with("a spill file in /no/such: "), "{error}");
    }
}
