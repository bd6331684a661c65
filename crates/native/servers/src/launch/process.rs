//! A server's process, with all that it starts in turn. None of them outlives the host, however
//! the host ends.

use std::{fs::File, io, process::ExitStatus, time::Duration};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::{
    process::{ChildStdin, ChildStdout, Command},
    task::JoinHandle,
    time::timeout,
};

use crate::log::Log;

/// The time that a server gets to leave by itself, once its stdin is closed.
const GRACE: Duration = Duration::from_millis(300);

pub struct Process {
    family: Family,
    stderr: JoinHandle<()>,
}

impl Process {
    pub fn spawn(
        command: Command,
        lock: &File,
        log: &Log,
    ) -> io::Result<(Self, ChildStdout, ChildStdin)> {
        let mut family = Family::spawn(command, lock)?;
        let child = &mut family.child;
        let pipes = (child.stdin().take(), child.stdout().take(), child.stderr().take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        Ok((Self { family, stderr: tokio::spawn(log.clone().record(stderr)) }, stdout, stdin))
    }

    pub async fn exit(&mut self) -> io::Result<ExitStatus> {
        self.family.child.inner_mut().wait().await
    }

    /// Gives the exit status, if the process ended by itself.
    pub async fn stop(mut self) -> Option<ExitStatus> {
        let status = timeout(GRACE, self.exit()).await.ok().and_then(Result::ok);
        self.family.end().await;
        timeout(GRACE, &mut self.stderr).await.ok();
        self.stderr.abort();
        status
    }
}

struct Family {
    child: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    warden: tokio::process::Child,
}

/// Waits for its stdin to close, which the kernel sees to even if the host is killed. Then it asks
/// the process group `$1` to end, and after a second makes it.
#[cfg(unix)]
const WARDEN: &str = r#"
read -r _
kill -s TERM -- "-$1" || exit
for _ in 1 2 3 4 5 6 7 8 9 10; do
  sleep 0.1
  kill -s 0 -- "-$1" || exit
done
kill -s KILL -- "-$1"
"#;

#[cfg(unix)]
impl Family {
    fn spawn(mut command: Command, lock: &File) -> io::Result<Self> {
        use std::process::Stdio;

        command.process_group(0).kill_on_drop(true);
        let child = CommandWrap::from(command).spawn()?;
        let group = child.id().ok_or(io::ErrorKind::NotFound)?;
        let warden = Command::new("/bin/sh")
            .args(["-c", WARDEN, "tabmux-warden", &group.to_string()])
            .env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin")
            .process_group(0)
            .stdin(Stdio::piped())
            // While it has the lock open, no other host starts a second copy of the server.
            .stdout(lock.try_clone()?)
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { child, warden })
    }

    async fn end(&mut self) {
        // Waiting closes the warden's stdin. The child is reaped meanwhile, or it would count as alive.
        let _ = tokio::join!(
            self.warden.wait(),
            timeout(Duration::from_millis(1_500), self.child.wait())
        );
    }
}

/// Windows ends a job when its last handle closes.
#[cfg(windows)]
impl Family {
    fn spawn(command: Command, _lock: &File) -> io::Result<Self> {
        use process_wrap::tokio::{JobObject, KillOnDrop};

        Ok(Self { child: CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn()? })
    }

    async fn end(&mut self) {
        Box::into_pin(self.child.kill()).await.ok();
    }
}
