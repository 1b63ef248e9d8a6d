//! Choosing the daemon's port. Whatever holds another is left alone.

use serde::{Deserialize, Serialize};
use std::net::Ipv4Addr;
use tabwire_base::{Code, Error, Result, home::Home, ports::Ports, store};
use tokio::net::TcpListener;

pub struct Port {
    pub listener: TcpListener,
    pub number: u16,
    /// Why it is none of those asked for.
    pub problem: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Remembered {
    port: Option<u16>,
}

impl Port {
    /// The last daemon's if that is free, as extensions look there first. With all taken, any port may still serve
    /// stdio and native messaging.
    pub fn take(home: &Home, wanted: Ports, takes_any: bool) -> Result<Self> {
        let path = home.state.join("port.json");
        let last = store::load::<Remembered>(&path)?.port.filter(|port| wanted.takes(*port));
        let listen = |port| {
            let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            listener.set_nonblocking(true)?;
            Ok::<_, std::io::Error>((listener.local_addr()?.port(), TcpListener::from_std(listener)?))
        };
        let found = last.into_iter().chain(wanted.range()).find_map(|port| listen(port).ok());
        if found.is_none() && !takes_any {
            let what = format!("port {wanted} is held by another program, which was left alone, or is not open to you");
            return Err(Error::new(
                Code::Busy,
                what,
                "choose another with --port, or see who holds it with `lsof -i :PORT`",
            ));
        }
        let (number, listener) = found.map_or_else(|| listen(0), Ok).map_err(|cause| {
            Error::new(
                Code::DaemonError,
                format!("cannot listen on 127.0.0.1: {cause}"),
                "check the loopback interface",
            )
        })?;
        // A full disk must not keep the daemon from starting.
        store::jot(&path, &Remembered { port: Some(number) }).unwrap_or_else(tabwire_base::log);
        let problem =
            (!wanted.takes(number)).then(|| format!("no port of {wanted} is free, so the daemon listens on {number}"));
        Ok(Self { listener, number, problem })
    }
}
