// The crate's labels and spans. Each span's name says which labels it should have.
fn main() {
    let mut task = {
        let _route = wick::label("route", "/a");
        drop(wick::span("route"));
        {
            let _inner = wick::label("route", &"é".repeat(200));
            drop(wick::span("long"));
        }
        drop(wick::span("route"));
        wick::Labels::save()
    };
    drop(wick::span("none"));
    std::thread::spawn(move || {
        task.apply(|| drop(wick::span("route")));
        drop(wick::span("none"));
    })
    .join()
    .unwrap();
}
