//! The debugging pipe of a launched browser: messages that end in a zero byte.
//!
//! Chromium ends when this pipe closes, so it cannot outlive even a daemon that was killed.

use std::{
    io::{BufRead, BufReader, PipeReader, PipeWriter, Result, Write},
    sync::mpsc,
    thread,
};
use tokio::process::{Child, Command};

const BUFFER_BYTES: usize = 64 << 10;

pub struct Pipe {
    pub outgoing: mpsc::Sender<Vec<u8>>,
    incoming: PipeReader,
}

impl Pipe {
    pub fn spawn(mut command: Command) -> Result<(Child, Self)> {
        let (browser_reads, mut commands) = std::io::pipe()?;
        let (incoming, browser_writes) = std::io::pipe()?;
        command.arg("--remote-debugging-pipe");
        let child = spawn_with(command, browser_reads, browser_writes)?;
        let (outgoing, queue) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || {
            queue.iter().try_for_each(|mut message| {
                message.push(0);
                commands.write_all(&message)
            })
        });
        Ok((child, Self { outgoing, incoming }))
    }

    /// Reads on a thread of its own, so that parsing large replies never holds up other work.
    pub fn listen(self, receive: impl Fn(&mut [u8]) + Send + 'static, closed: impl FnOnce() + Send + 'static) {
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, self.incoming);
        thread::spawn(move || {
            let mut message = Vec::new();
            while reader.read_until(0, &mut message).is_ok() && message.pop() == Some(0) {
                receive(&mut message);
                message.clear();
                message.shrink_to(BUFFER_BYTES);
            }
            closed();
        });
    }
}

#[cfg(unix)]
fn spawn_with(mut command: Command, reads: PipeReader, writes: PipeWriter) -> Result<Child> {
    use command_fds::{CommandFdExt, FdMapping};
    let ends =
        vec![FdMapping { parent_fd: reads.into(), child_fd: 3 }, FdMapping { parent_fd: writes.into(), child_fd: 4 }];
    command.as_std_mut().fd_mappings(ends).map_err(std::io::Error::other)?;
    command.process_group(0).spawn()
}

#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library cannot pass further handles to a child")]
fn spawn_with(mut command: Command, reads: PipeReader, writes: PipeWriter) -> Result<Child> {
    use std::os::windows::io::AsRawHandle;
    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    let handles = [reads.as_raw_handle(), writes.as_raw_handle()];
    for handle in handles {
        // SAFETY: both handles stay open until this function returns.
        if unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) } == 0 {
            return Err(std::io::Error::last_os_error());
        }
    }
    command.arg(format!("--remote-debugging-io-pipes={},{}", handles[0] as usize, handles[1] as usize)).spawn()
}
