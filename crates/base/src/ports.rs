//! The ports that the daemon may listen on.

use serde::{Deserialize, Serialize};
use std::{fmt, ops::RangeInclusive, str::FromStr};

/// One port, a range, or 0 for any.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "String")]
pub struct Ports {
    first: u16,
    last: u16,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = r#"give a port, a range such as "9223-9242", or 0 for any"#)]
enum Written {
    Number(u16),
    Text(String),
}

impl Default for Ports {
    fn default() -> Self {
        Self { first: 9223, last: 9242 }
    }
}

impl Ports {
    pub fn range(self) -> RangeInclusive<u16> {
        self.first..=self.last
    }

    pub fn takes(self, port: u16) -> bool {
        self.first == 0 || self.range().contains(&port)
    }
}

impl FromStr for Ports {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first), Ok(last)) if first == last || (1..last).contains(&first) => Ok(Self { first, last }),
            _ => Err("give a port, a range such as 9223-9242, or 0 for any"),
        }
    }
}

impl TryFrom<Written> for Ports {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        match written {
            Written::Number(port) => Ok(Self { first: port, last: port }),
            Written::Text(text) => text.parse(),
        }
    }
}

impl From<Ports> for String {
    fn from(ports: Ports) -> Self {
        ports.to_string()
    }
}

impl fmt::Display for Ports {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { first, last } = self;
        if first == last { write!(formatter, "{first}") } else { write!(formatter, "{first}-{last}") }
    }
}
