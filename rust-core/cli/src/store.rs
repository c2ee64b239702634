//! Read access to the two file systems that can hold job output: HDFS and the local disk.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::{self, Seek};
use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use bytes::{Buf, Bytes};
use ferrodoop_engine::Error;
use ferrodoop_engine::io::{Chunk, Input};
use ferrodoop_engine::mongo::is_uri;
use futures_util::stream::{BoxStream, StreamExt};
use hdfs_native::client::FileStatus;
use hdfs_native::{Client, ClientBuilder, HdfsError};
use tokio::runtime::{self, Runtime};

use crate::site::Site;
use crate::viewfs::MountTable;

pub enum Store {
    Local,
    Hdfs(Hdfs),
}

pub struct Hdfs {
    client: Client,
    root: String,
    /// A current-thread runtime, which avoids a thread wake-up for every packet that is read.
    runtime: Arc<Runtime>,
}

impl Hdfs {
    fn connect(settings: BTreeMap<String, String>, root: String) -> Result<Self> {
        // The default failover retries take a minute, which is too long for an interactive tool.
        let timeouts = [
            ("dfs.client.failover.max.attempts", "4"),
            ("dfs.client.failover.sleep.max.millis", "500"),
        ];
        let runtime = Arc::new(runtime::Builder::new_current_thread().enable_all().build()?);
        let client = ClientBuilder::new()
            .with_url(&root)
            .with_io_runtime(runtime.handle().clone())
            // This is no folder, so the client does not read the site's files a second time.
            .with_config_dir("/dev/null")
            .with_config(
                timeouts.map(|(key, it)| (key.into(), it.into())).into_iter().chain(settings),
            );
        Ok(Self { client: client.build().map_err(plain)?, root, runtime })
    }

    fn wait<T>(&self, reply: impl Future<Output = hdfs_native::Result<T>>) -> Result<T> {
        self.runtime.block_on(reply).map_err(plain)
    }
}

#[derive(Clone)]
pub struct Entry {
    pub path: String,
    /// The size in bytes, or `None` for a folder.
    pub size: Option<u64>,
}

pub fn is_hidden(name: &str) -> bool {
    name.starts_with(['_', '.'])
}

impl Entry {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// The parent folder's path, with its trailing slash.
    pub fn folder(&self) -> &str {
        &self.path[..self.path.len() - self.name().len()]
    }

    pub fn is_hidden(&self) -> bool {
        is_hidden(self.name())
    }

    /// Whether this is a `.crc` file, which Hadoop writes beside each local file and never lists.
    pub fn is_checksum(&self) -> bool {
        self.name().starts_with('.') && self.name().ends_with(".crc")
    }

    pub fn chunk(&self) -> Chunk {
        Chunk { path: self.path.clone(), start: 0, length: self.size.unwrap_or(0) }
    }

    fn local(path: impl AsRef<std::path::Path>) -> Result<Self> {
        let found = fs::metadata(&path).or_else(|_| fs::symlink_metadata(&path))?;
        Ok(Self {
            path: path.as_ref().display().to_string(),
            size: (!found.is_dir()).then_some(found.len()),
        })
    }

    fn remote(found: FileStatus) -> Self {
        Self { size: (!found.isdir).then_some(found.length as u64), path: found.path }
    }
}

/// Adapts an HDFS packet stream to `Read`. The `Bytes` are the unread rest of the last packet.
struct HdfsReader(BoxStream<'static, hdfs_native::Result<Bytes>>, Bytes, Arc<Runtime>);

impl io::Read for HdfsReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            if self.1.is_empty() {
                let Some(packet) = self.2.block_on(self.0.next()) else { break };
                self.1 = packet.map_err(|error| io::Error::other(plain(error)))?;
            }
            filled += (&mut self.1).reader().read(&mut buffer[filled..])?;
        }
        Ok(filled)
    }
}

/// Keeps only an error's first line, since the NameNode appends a Java stack trace.
fn plain(error: HdfsError) -> anyhow::Error {
    match error {
        HdfsError::FileNotFound(_) => anyhow!("no such file or folder"),
        HdfsError::GSSAPIError(_, _, cause) => {
            anyhow!(
                "no valid Kerberos ticket ({}); run kinit",
                cause.trim_end_matches(['\0', '\n'])
            )
        }
        HdfsError::NoSASLMechanism => anyhow!("no valid Kerberos ticket; run kinit"),
        error => anyhow!("{}", error.to_string().lines().next().unwrap_or_default()),
    }
}

/// Resolves `.` and `..`, which HDFS does not accept. A relative path starts at the user's home.
fn resolved(path: &str) -> String {
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !["", "."].contains(name)) {
        if name != ".." || names.pop().is_none() {
            names.push(name);
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, names.join("/"))
}

/// The Hadoop configuration, and a cache with one client for each NameNode.
pub struct Stores(BTreeMap<String, String>, HashMap<String, Arc<Store>>);

impl Stores {
    pub fn new() -> Result<Self> {
        Ok(Self(Site::load()?.settings(), HashMap::new()))
    }

    /// Resolves a path or URI to its file system and the path within that file system.
    pub fn open(&mut self, text: &str) -> Result<(Arc<Store>, String)> {
        let settings = &self.0;
        let usual = ["fs.defaultFS", "fs.default.name"].iter().find_map(|&key| settings.get(key));
        let usual = usual.map_or("file://", String::as_str);
        let (root, path) = match text.split_once(':') {
            _ if is_uri(text) => {
                bail!(Error::Usage("a path is needed here, not a MongoDB URI".into()))
            }
            Some((scheme, rest)) if let Some(rest) = rest.strip_prefix("//") => {
                let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                (format!("{scheme}://{authority}"), if path.is_empty() { "/" } else { path })
            }
            Some((scheme @ ("file" | "hdfs" | "viewfs"), path)) => (format!("{scheme}://"), path),
            _ => (usual.to_owned(), text),
        };
        match root.split_once(':').map(|(scheme, authority)| (scheme, authority.trim_matches('/')))
        {
            Some(("file", "" | "localhost")) => Ok((Arc::new(Store::Local), path.into())),
            Some(("file", host)) => bail!(Error::Usage(format!(
                "{host} is in the place of a host; write file:///folder"
            ))),
            Some((scheme @ ("hdfs" | "viewfs"), mut authority)) => {
                if authority.is_empty() {
                    authority = usual.strip_prefix(&root).unwrap_or_default().trim_matches('/');
                }
                let (authority, path) = (authority.to_owned(), resolved(path));
                match scheme {
                    "hdfs" => self.client(format!("hdfs://{authority}"), Clone::clone),
                    _ => return self.open_view(authority, path),
                }
                .map(|store| (store, path))
            }
            _ => bail!("only HDFS and local files can be read, not {root}"),
        }
    }

    fn open_view(&mut self, mut name: String, path: String) -> Result<(Arc<Store>, String)> {
        if name.is_empty() {
            name = MountTable::default_name(&self.0).into();
        }
        let table = MountTable::new(&self.0, &name);
        let points: Vec<_> = table.links().map(|(point, _)| point).collect();
        ensure!(!points.is_empty(), "the configuration has no mount table named {name}");
        // A relative path starts at the user's home, which only the client knows.
        if path.starts_with('/') {
            let Some(target) = table.resolve(&path) else {
                bail!("it is in none of the mount points: {}", points.join(", "))
            };
            let is_view = target.starts_with("viewfs:") || !target.contains(':');
            ensure!(!is_view, "it is mounted on {target}, which is not on HDFS or a local disk");
            if !target.starts_with("hdfs:") {
                return self.open(&target);
            }
        }
        let settings = |all: &_| MountTable::new(all, &name).for_client();
        Ok((self.client(format!("viewfs://{name}"), settings)?, path))
    }

    fn client(
        &mut self,
        root: String,
        settings: impl FnOnce(&BTreeMap<String, String>) -> BTreeMap<String, String>,
    ) -> Result<Arc<Store>> {
        if let Some(store) = self.1.get(&root) {
            return Ok(store.clone());
        }
        let store = Arc::new(Store::Hdfs(Hdfs::connect(settings(&self.0), root.clone())?));
        self.1.insert(root, store.clone());
        Ok(store)
    }
}

impl Store {
    pub fn root(&self) -> &str {
        match self {
            Self::Local => "file://",
            Self::Hdfs(hdfs) => &hdfs.root,
        }
    }

    /// The path of the current folder.
    pub fn here(&self) -> &str {
        if matches!(self, Self::Local) { "." } else { "" }
    }

    /// The full URI of a path that exists.
    pub fn uri(&self, path: &str) -> Result<String> {
        let Self::Hdfs(hdfs) = self else {
            return Ok(format!("file://{}", fs::canonicalize(path)?.display()));
        };
        let mut absolute = path.to_owned();
        if !path.starts_with('/') {
            // The client does not tell where its home is.
            absolute = format!("/user/{}/{path}", hdfs.wait(hdfs.client.get_file_info(""))?.owner);
            ensure!(
                self.entry(&absolute).is_ok(),
                Error::Usage("give the folder's path from the root".into())
            );
        }
        Ok(format!("{}{absolute}", hdfs.root.trim_end_matches('/')))
    }

    pub fn entry(&self, path: &str) -> Result<Entry> {
        match self {
            Self::Local => Entry::local(path),
            Self::Hdfs(hdfs) => hdfs
                .wait(hdfs.client.get_file_info(path))
                .map(Entry::remote)
                .map_err(|error| anyhow!("{error} on {}", hdfs.root)),
        }
    }

    /// Returns the sorted matches of a path or glob. An existing path is never treated as a glob.
    pub fn find(&self, path: &str) -> Result<Vec<Entry>> {
        let itself = self.entry(path);
        let mut matches: Vec<_> = match self {
            _ if itself.is_ok() || !path.contains(['*', '?', '[', '{']) => {
                vec![Entry { path: path.into(), ..itself? }]
            }
            Self::Local => {
                glob::glob(path)?.map(|found| Entry::local(found?)).collect::<Result<_>>()?
            }
            Self::Hdfs(hdfs) => {
                hdfs.wait(hdfs.client.glob_status(path))?.into_iter().map(Entry::remote).collect()
            }
        };
        ensure!(!matches.is_empty(), "it matches no file");
        matches.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(matches)
    }

    /// Lists a folder's entries, sorted by path.
    pub fn list(&self, path: &str) -> Result<Vec<Entry>> {
        let mut entries: Vec<_> = match self {
            Self::Local => fs::read_dir(path)?
                .map(|entry| Entry::local(entry?.path()))
                .collect::<Result<_>>()?,
            Self::Hdfs(hdfs) => hdfs
                .wait(hdfs.client.list_status(path, false))?
                .into_iter()
                .map(Entry::remote)
                .collect(),
        };
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }

    pub fn read(&self, path: &str, offset: u64) -> Result<Input> {
        Ok(match self {
            Self::Local => {
                ensure!(
                    fs::metadata(path)?.is_file(),
                    "it is a pipe or a device; save its content as a file first"
                );
                let mut file = fs::File::open(path)?;
                if offset > 0 {
                    file.seek(io::SeekFrom::Start(offset))?;
                }
                Box::new(file)
            }
            Self::Hdfs(hdfs) => {
                let file = hdfs.wait(hdfs.client.read(path))?;
                match file.file_length().saturating_sub(offset as usize) {
                    0 => Box::new(io::empty()),
                    rest => Box::new(HdfsReader(
                        file.read_range_stream(offset as usize, rest).boxed(),
                        Bytes::new(),
                        hdfs.runtime.clone(),
                    )),
                }
            }
        })
    }
}
