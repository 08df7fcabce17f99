//! Rig, twin and suite files: their mistakes, and the forms in which people save them.

use crate::desk;

#[test]
fn mistakes_are_shown_at_their_line_with_their_mend() {
    for (file, old, new, expected) in [
        ("suite.toml", "repeats = 10", "repaets = 10", "did you mean `repeats`?"),
        ("suite.toml", "\"12 V\"", "\"12 A\"", "is not a voltage"),
        ("suite.toml", "\"24 V\"]", "\"48 V\"]", "within the axis's ±24 V"),
        ("suite.toml", "min = \"2.0 ohm\"", "min = \"2.0 V\"", "is measured in ohm"),
        ("suite.toml", "min = \"2.0 ohm\"", "min = \"3 ohm\"", "`min` is above `max`"),
        ("suite.toml", "limits.inertia", "limits.inertai", "did you mean `inertia`?"),
        (
            "suite.toml",
            "\"identify-motor\"",
            "\"identify_motor\"",
            "did you mean `identify-motor`?",
        ),
        (
            "suite.toml",
            "axis = \"joint1\"",
            "axis = \"elbow\"",
            "choose from joint1, joint2, joint3",
        ),
        ("suite.toml", "format = 1", "format = 2", "install a newer twinbench"),
        ("suite.toml", "rig = \"rig.toml\"", "rig = \"gone.toml\"", "cannot read"),
        ("rig.toml", "supply = \"24 V\"", "supply = 24", "in quotes"),
        ("rig.toml", "\"PC11\"", "\"PC10\"", "PC10 is also used on line"),
        ("rig.toml", "\"PC6\"", "\"PA5\"", "choose from PC6, PC7, PC8, PC9"),
        ("rig.toml", "\"22 A\"", "\"40 A\"", "could never trip"),
        ("rig.toml", "\"6 rad/s\"", "\"6 m/s\"", "does not fit an axis that turns"),
        ("twin.toml", "\"2.5 mH\"", "\"-2.5 mH\"", "must be more than zero"),
        ("twin.toml", "[axis.joint3]", "[axis.joint4]", "no axis in the rig"),
    ] {
        let desk = desk().with_rig("motor-stand");
        let text = desk.read(file);
        let line = 1 + text[..text.find(old).unwrap()].matches('\n').count();
        let refusal = desk.edit(file, old, new).refusal(&["check", "suite.toml"]);
        assert!(
            refusal.contains(&format!("{file}:{line}:")) && refusal.contains(expected),
            "{refusal}"
        );
    }
}

#[test]
fn check_refuses_what_a_home_cannot_serve_with_the_figures() {
    for (old, new, expected) in [
        (
            "encoder.ls7366r = \"GPIO22\"",
            "encoder.edges = ['GPIO22', 'GPIO25']",
            "make 38197 edges a second, and a Pi follows 2000",
        ),
        ("model = 5", "model = 4", "need 3 separate PWM channels, and a Pi 4 has 2"),
        ("heartbeat = \"GPIO26\"", "", "no watchdog"),
        (
            "[wiring.nucleo]",
            "[[gauge]]\nname = 'g'\ncapacity = '1 N'\nrated_output = '1 mV/V'\nconverter.ads1115 = { address = 0x48, input = 'A0', range = '2.048 V', rate = '860 Hz', amplifier_gain = 100, excitation = '3 V' }\n[wiring.nucleo]",
            "busy for 1020 µs of each tick",
        ),
    ] {
        let desk = desk().with_rig("motor-stand");
        let refusal =
            desk.edit("rig.toml", old, new).refusal(&["check", "suite.toml", "--on", "pi"]);
        assert!(refusal.contains(expected), "{refusal}");
        desk.result(&["check", "suite.toml", "--on", "serial:any"], 0);
    }
    let too_fine = desk()
        .with_rig("motor-stand")
        .edit("rig.toml", "= 40000", "= 40000000")
        .refusal(&["check", "suite.toml"]);
    assert!(too_fine.contains("38197 counts a tick"), "{too_fine}");
    let desk = desk().with_rig("motor-stand");
    desk.edit("rig.toml", "heartbeat = \"GPIO26\"", "waive_watchdog = true")
        .result(&["check", "suite.toml"], 0);
}

#[test]
fn files_give_the_same_plan_however_they_were_saved() {
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        utf16,
        |text| {
            text.replace(" deg\"", "°\"")
                .chars()
                .map(|letter| u8::try_from(letter).unwrap_or(b'?'))
                .collect()
        },
        |text| {
            text.replace("\"0.5 ", "\"0,5 ")
                .replace("limits.", "Limits.")
                .replace("[[step", "[[STEP")
                .into()
        },
    ];
    let desk = desk().with_rig("parallelogram-arm");
    let plan = desk.result(&["check", "suite.toml"], 0);
    let files = ["rig.toml", "twin.toml", "suite.toml"].map(|name| (name, desk.read(name)));
    for form in forms {
        for (name, text) in &files {
            desk.write(name, form(text));
        }
        assert_eq!(desk.result(&["check", "suite.toml"], 0), plan);
    }
}

#[test]
fn files_beyond_the_stated_size_and_nesting_are_refused() {
    let desk = desk();
    assert!(
        desk.suite(&"# padding\n".repeat(120_000))
            .refusal(&["check", "suite.toml"])
            .contains("over 1 MB")
    );
    for (open, close) in [("[", "]"), ("{a=", "}")] {
        let deep = format!("title = {}1{}", open.repeat(50_000), close.repeat(50_000));
        let refusal = desk.suite(&deep).refusal(&["check", "suite.toml"]);
        assert!(refusal.contains("suite.toml:2:") && refusal.len() < 2000, "{refusal}");
    }
    let dotted = format!("{} = 1", ["a"; 50_000].join("."));
    assert!(desk.suite(&dotted).refusal(&["check", "suite.toml"]).contains("suite.toml"));
}

#[test]
fn init_writes_a_rig_that_checks_and_never_overwrites() {
    let desk = desk();
    for rig in twinbench_fixtures::ALL {
        desk.result(&["init", rig.name, "--rig", rig.name], 0);
        desk.result(&["check", &format!("{}/suite.toml", rig.name)], 0);
    }
    desk.write("twin.toml", "mine");
    assert!(desk.refusal(&["init", "."]).contains("already there"));
    assert!(desk.read("twin.toml") == "mine" && !desk.path("rig.toml").exists());
}

#[test]
fn the_stored_schemas_are_those_of_the_program() {
    for kind in ["rig", "twin", "suite", "instrument"] {
        let path = format!("{}/../schemas/{kind}.schema.json", env!("CARGO_MANIFEST_DIR"));
        let is_same =
            desk().run(&["schema", kind]).stdout == std::fs::read_to_string(path).unwrap();
        assert!(is_same, "run `twinbench schema {kind} > schemas/{kind}.schema.json`");
    }
}
