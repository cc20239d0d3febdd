// SPDX-License-Identifier: GPL-2.0
//! Sleeps below a Rust name with a semicolon in it.

trait Wait {
    fn wait(&self) -> u8;
}

impl Wait for [u8; 32] {
    #[inline(never)]
    fn wait(&self) -> u8 {
        std::thread::sleep(std::time::Duration::from_millis(100));
        self[std::env::args().count()]
    }
}

fn main() {
    std::process::exit([0u8; 32].wait().into());
}
