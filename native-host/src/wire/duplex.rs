//! A socket or pipe for the event loop. Tokio's own socket always listens for room to write, so it is
//! woken whenever the other end has read. On a call's path, that is three wake-ups too many.

use std::{
    fs::File,
    io::{self, Write},
    os::fd::OwnedFd,
    pin::Pin,
    task::{Context, Poll},
};

use tokio::{io::AsyncWrite, net::unix::pipe};

pub type Reader = pipe::Receiver;

pub fn reader(stream: OwnedFd) -> io::Result<Reader> {
    rustix::io::ioctl_fionbio(&stream, true)?;
    Reader::from_owned_fd_unchecked(stream)
}

pub struct Writer {
    stream: File,
    /// Only while the other end is behind.
    waiting: Option<pipe::Sender>,
}

impl Writer {
    pub fn new(stream: OwnedFd) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&stream, true)?;
        Ok(Self { stream: stream.into(), waiting: None })
    }
}

impl AsyncWrite for Writer {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let mut waiting = match self.waiting.take() {
            Some(waiting) => waiting,
            None => match self.stream.write(bytes) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    pipe::Sender::from_file_unchecked(self.stream.try_clone()?)?
                }
                written => return Poll::Ready(written),
            },
        };
        let written = Pin::new(&mut waiting).poll_write(context, bytes);
        if !matches!(written, Poll::Ready(Ok(count)) if count == bytes.len()) {
            self.waiting = Some(waiting);
        }
        written
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
