//! Reaching the daemon, and starting it when none runs.

use super::{Answer, Ask, Build, Hello, Lock, MESSAGE_BYTES, socket_name};
use crate::{Code, Error, Result, home::Home};
use interprocess::local_socket::{Stream, traits::Stream as _};
use std::{
    fs::File,
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
};

const ATTEMPTS: usize = 3;

/// A connection that the daemon has answered. Its refusal comes as an error, never as an answer.
pub struct Link {
    pub answer: Answer,
    /// The daemon says nothing after its answer until it is asked, so nothing has been read ahead.
    pub stream: Stream,
}

impl Link {
    /// Asks the running daemon, if there is one.
    pub fn to_running(home: &Home, ask: &Ask) -> Result<Option<Self>> {
        let mut hello =
            serde_json::to_vec(&Hello { build: Build::current(), ask: ask.clone() }).map_err(Error::internal)?;
        if hello.len() >= MESSAGE_BYTES {
            return Err(Error::new(Code::TooLarge, "the call is over 16 MiB", "send less at a time"));
        }
        hello.push(b'\n');
        let Ok(stream) = Stream::connect(socket_name(home)?) else { return Ok(None) };
        let mut answer = String::new();
        if (&stream).write_all(&hello).and_then(|()| BufReader::new(&stream).read_line(&mut answer)).unwrap_or(0) == 0 {
            // A call may have begun, so it must not be sent again.
            return if matches!(ask, Ask::Call { .. }) { Err(Self::lost()) } else { Ok(None) };
        }
        match serde_json::from_str(&answer) {
            Ok(Answer::Retiring) => {
                // The connection ends with the old daemon's process.
                let _ = std::io::copy(&mut &stream, &mut std::io::sink());
                Ok(None)
            }
            Ok(Answer::Failed(error)) => Err(error),
            Ok(answer) => Ok(Some(Self { answer, stream })),
            Err(error) => Err(daemon_error(home, format!("its answer is unreadable: {error}"))),
        }
    }

    /// Asks the daemon, starting it if need be. Of many clients that come at once, one starts it.
    pub fn open(home: &Home, ask: &Ask) -> Result<Self> {
        for _ in 0..ATTEMPTS {
            if let Some(link) = Self::to_running(home, ask)? {
                return Ok(link);
            }
            let _starting = Lock::starting(home)?;
            if Stream::connect(socket_name(home)?).is_err() {
                start_daemon(home)?;
            }
        }
        Err(daemon_error(home, "it does not answer".into()))
    }

    /// Runs the call of an [`Ask::Follow`], and gives its last answer.
    pub fn follow(self, mut tell: impl FnMut(String)) -> Result<Answer> {
        (&self.stream).write_all(b"\n").map_err(|_| Self::lost())?;
        for line in BufReader::new(&self.stream).lines().map_while(std::io::Result::ok) {
            match serde_json::from_str(&line).map_err(|_| Self::lost())? {
                Answer::Progress(message) => tell(message),
                Answer::Failed(error) => return Err(error),
                last => return Ok(last),
            }
        }
        Err(Self::lost())
    }

    /// Returns once the process of a daemon that has been told to stop is gone.
    pub fn await_end(&self) {
        let _ = std::io::copy(&mut &self.stream, &mut std::io::sink());
        // The connection closes a moment before that.
        #[cfg(target_os = "linux")]
        if let Answer::Status(status) = &self.answer
            && let Some(pid) = rustix::process::Pid::from_raw(status.pid.cast_signed())
            && let Ok(process) = rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty())
        {
            use rustix::event::{PollFd, PollFlags, Timespec, poll};
            let _ = poll(&mut [PollFd::new(&process, PollFlags::IN)], Some(&Timespec { tv_sec: 1, tv_nsec: 0 }));
        }
    }

    /// The error for a call that was in flight when the daemon went.
    pub fn lost() -> Error {
        let what = "the daemon ended during this call, which may or may not have taken effect";
        Error::new(Code::DaemonError, what, "list what is left with browser_tabs, or call browser_navigate")
    }
}

fn daemon_error(home: &Home, what: String) -> Error {
    Error::new(
        Code::DaemonError,
        format!("cannot use the daemon: {what}"),
        format!("see {}", home.log_file().display()),
    )
}

/// Returns once the daemon listens, which it tells by a line on its standard output.
fn start_daemon(home: &Home) -> Result<()> {
    let start = || {
        let mut command = Command::new(own_program()?);
        command.arg("daemon").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(File::create(home.log_file())?);
        command.envs(home.root.iter().map(|root| ("TABWIRE_HOME", root)));
        detach(&mut command);
        let mut daemon = command.spawn()?;
        let mut ready = String::new();
        if let Some(output) = daemon.stdout.take() {
            BufReader::new(output).read_line(&mut ready)?;
        }
        // Without this, a daemon that ends before this process would stay listed as a zombie.
        std::thread::spawn(move || daemon.wait());
        Ok::<_, std::io::Error>(ready)
    };
    match serde_json::from_str(&start().map_err(|error| daemon_error(home, error.to_string()))?) {
        Ok(Answer::Ready) => Ok(()),
        Ok(Answer::Failed(error)) => Err(error),
        _ => Err(daemon_error(home, "it ended as it started".into())),
    }
}

/// Linux marks the path of a program that an upgrade has replaced; the new one is at the same place.
fn own_program() -> std::io::Result<std::path::PathBuf> {
    let program = std::env::current_exe()?;
    Ok(program.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map_or_else(|| program.clone(), Into::into))
}

/// Keeps the client's Ctrl-C from reaching a daemon that others use.
#[cfg(unix)]
fn detach(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library cannot stop a handle from being inherited")]
fn detach(command: &mut Command) {
    use std::os::windows::{io::AsRawHandle, process::CommandExt};
    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    const DETACHED_PROCESS_IN_NEW_GROUP: u32 = 0x8 | 0x200;
    // A daemon that inherited these would keep the caller's pipes open after the caller has ended.
    for handle in
        [std::io::stdin().as_raw_handle(), std::io::stdout().as_raw_handle(), std::io::stderr().as_raw_handle()]
    {
        // SAFETY: the call only changes a flag, and fails harmlessly on a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(DETACHED_PROCESS_IN_NEW_GROUP);
}
