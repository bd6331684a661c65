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
            fd::{AsFd, OwnedFd},
            unix::{fs::FileTypeExt, net},
        },
    };

    use tokio::net::{UnixStream, unix::pipe};

    fn socket(file: File) -> io::Result<UnixStream> {
        let stream = net::UnixStream::from(OwnedFd::from(file));
        stream.set_nonblocking(true)?;
        UnixStream::from_std(stream)
    }

    let stdin = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let input: Box<dyn AsyncRead + Send + Unpin> = match stdin.metadata()?.file_type() {
        kind if kind.is_fifo() => Box::new(pipe::Receiver::from_file(stdin)?),
        kind if kind.is_socket() => Box::new(socket(stdin)?),
        _ => Box::new(tokio::io::stdin()),
    };
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let output: Output = match stdout.metadata()?.file_type() {
        kind if kind.is_fifo() => Box::new(pipe::Sender::from_file(stdout)?),
        kind if kind.is_socket() => Box::new(socket(stdout)?),
        _ => Box::new(tokio::io::stdout()),
    };
    Ok((BufReader::with_capacity(super::READ_BUFFER_BYTES, input), output))
}

#[cfg(windows)]
pub fn open() -> io::Result<(Input, Output)> {
    let input: Box<dyn AsyncRead + Send + Unpin> = Box::new(tokio::io::stdin());
    Ok((BufReader::with_capacity(super::READ_BUFFER_BYTES, input), Box::new(tokio::io::stdout())))
}
