//! Two pipes that carry lines between an MCP client and a page, over the same hops as Tabmux.
//!
//! With no argument this is the client's stdio server; the browser, which passes one, starts it as
//! a native host. They meet at the socket `FLOOR_SOCKET`.

#[cfg(unix)]
mod pipes;

fn main() -> std::io::Result<()> {
    #[cfg(unix)]
    return pipes::run();
    #[cfg(not(unix))]
    Err(std::io::ErrorKind::Unsupported.into())
}
