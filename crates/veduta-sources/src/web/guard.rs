//! Which addresses a model or a page may send Veduta to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::{Host, Url};

pub fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => wrapped_v4(address).map_or_else(|| is_public_v6(address), is_public_v4),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let special = matches!(
        address.octets(),
        [0, ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..] | [224..=255, ..]
    );
    !(special
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

/// Global unicast, less the documentation ranges and Teredo.
fn is_public_v6(address: Ipv6Addr) -> bool {
    matches!(address.segments(), [0x2000..=0x3fff, ..])
        && !matches!(address.segments(), [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x3fff, ..])
}

/// The IPv4 address inside a mapped, NAT64 or 6to4 one.
fn wrapped_v4(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => Some(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low))),
        _ => None,
    }
}

const REFUSAL: &str = "it is a local or private address, which only a server named in the settings may have";

/// What can be told from the address alone. A name is judged later, by what it resolves to.
pub fn check(url: &Url) -> Result<(), &'static str> {
    match url.host() {
        _ if !matches!(url.scheme(), "http" | "https") => Err("only http and https addresses are read"),
        _ if !url.username().is_empty() || url.password().is_some() => {
            Err("an address may not hold a user name or password")
        }
        Some(Host::Ipv4(address)) if !is_public(address.into()) => Err(REFUSAL),
        Some(Host::Ipv6(address)) if !is_public(address.into()) => Err(REFUSAL),
        _ => Ok(()),
    }
}

/// Resolves names for the connection itself, so that an answer cannot change between check and use.
pub(super) struct PublicOnly;

impl reqwest::dns::Resolve for PublicOnly {
    fn resolve(&self, name: reqwest::dns::Name) -> reqwest::dns::Resolving {
        Box::pin(async move {
            let addresses: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if !addresses.iter().all(|address| is_public(address.ip())) {
                return Err(REFUSAL.into());
            }
            Ok(Box::new(addresses.into_iter()) as reqwest::dns::Addrs)
        })
    }
}
