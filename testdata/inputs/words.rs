use std::collections::BTreeMap;

#[inline(always)]
fn weigh(word: &str) -> usize {
    let mut weight = 0;
    unsafe { std::ptr::write_volatile(&mut weight, 0x1234) };
    weight + word.len()
}

#[inline(never)]
fn tally(words: impl Iterator<Item = String>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for word in words {
        let weight = weigh(&word);
        *counts.entry(word).or_insert(0) += weight;
    }
    counts
}

fn main() {
    println!("{:?}", tally(std::env::args()));
}
