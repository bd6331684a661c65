//! Standard input and output for the event loop. Tokio's own hand each read and write to another
//! thread, so pipes and sockets, which are what browsers and MCP clients give, are polled directly.

use std::io;

use tokio::io::{AsyncRead, AsyncWrite, BufReader};

pub type Input = BufReader<Box<dyn AsyncRead + Send + Unpin>>;
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

#[cfg(unix)]
pub fn open() -> io::Result<(Input, Output)> {
    use std::{
        fs::File,
        os::{
            fd::{AsFd, BorrowedFd, OwnedFd},
            unix::fs::FileTypeExt,
        },
    };

    use super::duplex;

    fn pollable(stream: BorrowedFd) -> io::Result<Option<OwnedFd>> {
        let file = File::from(stream.try_clone_to_owned()?);
        let kind = file.metadata()?.file_type();
        Ok((kind.is_fifo() || kind.is_socket()).then(|| file.into()))
    }

    let input: Box<dyn AsyncRead + Send + Unpin> = match pollable(io::stdin().as_fd())? {
        Some(stream) => Box::new(duplex::reader(stream)?),
        None => Box::new(tokio::io::stdin()),
    };
    let output: Output = match pollable(io::stdout().as_fd())? {
        Some(stream) => Box::new(duplex::Writer::new(stream)?),
        None => Box::new(tokio::io::stdout()),
    };
    Ok((BufReader::with_capacity(super::READ_BUFFER_BYTES, input), output))
}

#[cfg(windows)]
pub fn open() -> io::Result<(Input, Output)> {
    let input: Box<dyn AsyncRead + Send + Unpin> = Box::new(tokio::io::stdin());
    Ok((BufReader::with_capacity(super::READ_BUFFER_BYTES, input), Box::new(tokio::io::stdout())))
}
