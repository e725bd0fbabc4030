// Saves its map, then panics.
#[inline(never)]
fn give_up(count: usize) {
    if count > 0 {
        panic!("gave up"); // the panic
    }
}

fn main() {
    std::fs::write("maps", std::fs::read("/proc/self/maps").unwrap()).unwrap();
    give_up(std::env::args().count()); // call of give_up
    println!("went on");
}
