//! The socket between the holder and another host: batches, each after its length.

use std::io;

use interprocess::local_socket::{
    ListenerOptions, Name,
    tokio::{Listener, Stream, prelude::*},
};
use serde::{Serialize, de::DeserializeOwned};
use tabmux_protocol::{
    batch::{self, MAX_BATCH_BYTES},
    host::PROTOCOL,
    server::{FromServers, ToServers},
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    sync::mpsc::{self, UnboundedReceiver, UnboundedSender},
};

use crate::folder::Folder;

const ADDRESS: &str = "link";

/// Dropping `outgoing` closes the channel, and `incoming` closes with it.
pub struct HostChannel<In, Out> {
    pub incoming: UnboundedReceiver<In>,
    pub outgoing: UnboundedSender<Out>,
}

pub type ToHolder = HostChannel<FromServers, ToServers>;
pub type ToFollower = HostChannel<ToServers, FromServers>;

pub fn listen(folder: &Folder) -> io::Result<Listener> {
    renew_address(folder)?;
    // By the time that this listener is dropped, the name may be the next holder's.
    ListenerOptions::new().name(address(folder)?).reclaim_name(false).create_tokio()
}

pub async fn connect(folder: &Folder) -> io::Result<ToHolder> {
    greet(Stream::connect(address(folder)?).await?).await
}

/// Nothing is sent to a peer until it has shown that it can write, and speaks this protocol.
pub async fn greet<In, Out>(mut stream: Stream) -> io::Result<HostChannel<In, Out>>
where
    In: DeserializeOwned + Send + 'static,
    Out: Serialize + Send + 'static,
{
    stream.write_u32(PROTOCOL).await?;
    if stream.read_u32().await? != PROTOCOL {
        return Err(io::Error::other("it runs another release of Tabmux; restart both browsers"));
    }
    let (received, incoming) = mpsc::unbounded_channel();
    let (outgoing, to_send) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        tokio::select! {
            _ = read(&stream, received) => {}
            _ = write(&stream, to_send) => {}
        }
    });
    Ok(HostChannel { incoming, outgoing })
}

async fn read<T: DeserializeOwned>(
    mut reader: impl AsyncRead + Unpin,
    received: UnboundedSender<T>,
) -> io::Result<()> {
    loop {
        let length = reader.read_u32().await? as usize;
        if length > MAX_BATCH_BYTES {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut bytes = vec![0; length];
        reader.read_exact(&mut bytes).await?;
        for message in batch::decode(str::from_utf8(&bytes).map_err(io::Error::other)?) {
            received.send(message).ok();
        }
    }
}

async fn write<T: Serialize>(
    mut writer: impl AsyncWrite + Unpin,
    mut to_send: UnboundedReceiver<T>,
) -> io::Result<()> {
    let mut waiting = Vec::new();
    while to_send.recv_many(&mut waiting, 1_024).await > 0 {
        for batch in batch::encode(waiting.drain(..)) {
            writer.write_u32(batch.len().try_into().map_err(io::Error::other)?).await?;
            writer.write_all(batch.as_bytes()).await?;
        }
    }
    Ok(())
}

/// Clears away the last holder's socket.
#[cfg(unix)]
fn renew_address(folder: &Folder) -> io::Result<()> {
    match std::fs::remove_file(folder.private(ADDRESS)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

#[cfg(unix)]
fn address(folder: &Folder) -> io::Result<Name<'static>> {
    folder.private(ADDRESS).to_fs_name::<interprocess::local_socket::GenericFilePath>()
}

/// All users share the names of pipes, so this one cannot be guessed and taken first.
#[cfg(windows)]
fn renew_address(folder: &Folder) -> io::Result<()> {
    use std::hash::{BuildHasher, RandomState};

    folder.save(ADDRESS, &format!("tabmux-servers-{:x}", RandomState::new().hash_one(ADDRESS)))
}

#[cfg(windows)]
fn address(folder: &Folder) -> io::Result<Name<'static>> {
    let name = std::fs::read_to_string(folder.private(ADDRESS))?;
    name.to_ns_name::<interprocess::local_socket::GenericNamespaced>()
}
