//! The guard as a pure function. Nothing here opens a connection.

use veduta_sources::web::guard::{check, is_public};

#[test]
fn special_ranges_are_not_public_however_they_are_wrapped() {
    let special = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 169.254.1.1 172.16.0.1 172.31.255.255 192.0.0.8 192.0.2.1 192.168.1.1 198.18.0.1 \
        224.0.0.1 255.255.255.255 :: ::1 ::7f00:1 fc00::1 fd12::1 fe80::1 ff02::1 2001:db8::1 2001::1 ::ffff:10.0.0.1 64:ff9b::7f00:1 2002:c0a8:101::1";
    for address in special.split_whitespace() {
        assert!(!is_public(address.parse().unwrap()), "{address}");
    }
    for address in ["172.32.0.1", "100.128.0.1", "198.35.26.96", "2620:0:863::1", "::ffff:198.35.26.96"] {
        assert!(is_public(address.parse().unwrap()), "{address}");
    }
}

#[test]
fn literals_in_any_notation_and_other_schemes_are_refused() {
    let refused = [
        "http://127.1/",
        "http://2130706433/",
        "http://0x7f.0.0.1/",
        "http://[::1]:80/",
        "file:///etc/hosts",
        "ftp://example.org/",
        "https://a:b@example.org/",
    ];
    for address in refused {
        assert!(check(&address.parse().unwrap()).is_err(), "{address}");
    }
    assert!(check(&"https://example.org/page".parse().unwrap()).is_ok());
}
