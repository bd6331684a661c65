use std::{
    env,
    io::{self, BufRead, BufReader, Read, Write},
    os::unix::net::{UnixListener, UnixStream},
    sync::{Arc, Mutex},
    thread,
};

pub fn run() -> io::Result<()> {
    let socket = env::var("FLOOR_SOCKET").map_err(io::Error::other)?;
    if env::args().len() > 1 { host(&socket) } else { server(&socket) }
}

fn server(socket: &str) -> io::Result<()> {
    let mut to_host = UnixStream::connect(socket)?;
    let from_host = to_host.try_clone()?;
    thread::spawn(move || pass(from_host, io::stdout()));
    pass(io::stdin(), &mut to_host)
}

fn pass(from: impl Read, mut to: impl Write) -> io::Result<()> {
    io::copy(&mut BufReader::with_capacity(1 << 16, from), &mut to).map(drop)
}

/// Serves one client at a time, until the browser closes stdin.
fn host(socket: &str) -> io::Result<()> {
    // An earlier host leaves its socket behind.
    drop(std::fs::remove_file(socket));
    let listener = UnixListener::bind(socket)?;
    let client = Arc::new(Mutex::new(None));
    let newest = Arc::clone(&client);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            *newest.lock().unwrap() = stream.try_clone().ok();
            drop(to_browser(stream));
        }
    });
    let mut browser = io::stdin().lock();
    loop {
        let mut length = [0; 4];
        browser.read_exact(&mut length)?;
        let mut frame = vec![0; u32::from_ne_bytes(length) as usize];
        browser.read_exact(&mut frame)?;
        let lines: String = serde_json::from_slice(&frame)?;
        if let Some(client) = client.lock().unwrap().as_mut() {
            drop(client.write_all(lines.as_bytes()));
        }
    }
}

/// Sends all the lines that are waiting as one message.
fn to_browser(client: UnixStream) -> io::Result<()> {
    let mut client = BufReader::with_capacity(1 << 16, client);
    let mut lines = String::new();
    while client.read_line(&mut lines)? > 0 {
        if !client.buffer().contains(&b'\n') {
            let frame = serde_json::to_vec(&std::mem::take(&mut lines))?;
            let mut browser = io::stdout().lock();
            browser.write_all(&[&(frame.len() as u32).to_ne_bytes(), &frame[..]].concat())?;
            browser.flush()?;
        }
    }
    Ok(())
}
