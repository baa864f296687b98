//! Files, buffers, configurations and diagnostics in a project.

use ompkit::{
    Config, DumpFormat, Flags, Language, MacroFlag, Memory, Probe, Project, Role, SourceForm, SourceKind, Stage, Style,
    Unit,
};

fn config(flags: &[&str], kind: SourceKind) -> Config {
    Flags::parse(flags).unwrap().config(kind, &Probe::without_compiler(kind.language().unwrap()))
}

fn short(project: &Project, unit: Unit) -> String {
    project.render(&project.diagnostics(unit), Style::Short)
}

#[test]
fn buffers_hide_files_and_changes_reach_their_readers() {
    let files = Memory::default();
    files.write("src/a.c", "#include \"../a.h\"\n");
    let mut project = Project::new(files.clone());
    let unit = project.add("src/a.c", Language::C, &config(&[], SourceKind::C)).unwrap();
    assert!(short(&project, unit).contains("missing-include"));

    files.write("a.h", "#error saved\n");
    project.refresh("a.h");
    assert!(short(&project, unit).contains("#error saved"));

    project.set_text("./a.h", b"#ifndef A\n#error open\n#endif\n".as_slice());
    project.refresh("a.h");
    assert!(short(&project, unit).contains("#error open"));
    project.set_config(unit, &config(&["-DA"], SourceKind::C));
    assert_eq!(short(&project, unit), "");

    project.close("a.h");
    assert!(short(&project, unit).contains("#error saved"));
}

#[test]
fn modules_come_and_go_with_their_units() {
    let mut project = Project::in_memory();
    let user = "use m\nimplicit none\n!$omp parallel\nt = 1\n!$omp end parallel\nend\n";
    let user = project.add_text("user.f90", user).unwrap();
    let module = project.add_text("x.f90", "module m\ninteger :: t\n!$omp threadprivate(t)\nend\n").unwrap();
    let sharing = |project: &Project| project.dump(user, Stage::Ast, DumpFormat::Text);
    assert!(sharing(&project).contains("t: threadprivate"), "{}", sharing(&project));
    project.remove(module);
    assert!(!sharing(&project).contains("threadprivate"));
}

#[test]
fn a_change_cancels_questions_on_other_threads() {
    let mut project = Project::in_memory();
    let unit = project.add_text("a.c", "int a;\n").unwrap();
    let reader = project.clone();
    let reader = std::thread::spawn(move || while reader.cancellable(|it| it.diagnostics(unit)).is_some() {});
    project.set_text("a.c", b"#error\n".as_slice());
    reader.join().unwrap();
    assert_eq!(project.diagnostics(unit).len(), 1);
}

#[test]
fn places_count_characters_and_follow_line_markers() {
    let mut project = Project::in_memory();
    let unit = project.add_text("a.c", b"\xEF\xBB\xBF/*\xE9 \xC3\xA9*/#error a\r\n# 7 \"b.y\"\n\n#error b").unwrap();
    let expected = "a.c:1:8: error[error-directive]: #error a\nb.y:8:1: error[error-directive]: #error b\n";
    assert_eq!(short(&project, unit), expected);
    let human = project.render(&project.diagnostics(unit), Style::Human { color: false });
    assert!(human.contains("a.c:1:8 ]") && human.contains("1 │ /*? é*/#error a"), "{human}");
}

#[test]
fn values_of_options_are_not_inputs() {
    let line = "-o a.c -MF b.c -include c.h -Xlinker d.o --param e=1 -x f77 f.txt -x none g.c -undef -Wp,-DA,-UB -l m";
    let flags = Flags::parse(line.split(' ')).unwrap();
    let fixed = SourceKind::Fortran { form: Some(SourceForm::Fixed), preprocess: Some(false) };
    assert_eq!(flags.inputs().collect::<Vec<_>>(), [("f.txt".as_ref(), fixed), ("g.c".as_ref(), SourceKind::C)]);
    assert_eq!(flags.words(|role| role == Role::General).collect::<Vec<_>>(), ["--param", "e=1", "-undef"]);
    let macros = flags.config(SourceKind::C, &Probe::default()).macros;
    assert_eq!(macros[1..], [MacroFlag::Define("A".into()), MacroFlag::Undefine("B".into())]);
}

#[test]
fn the_last_fortran_option_wins() {
    let flags = ["-ffree-form", "-ffixed-form", "-ffixed-line-length-132", "-ffree-line-length-none", "-J", "m"];
    let fortran = config(&flags, SourceKind::of("a.f90".as_ref(), None)).fortran;
    assert_eq!(fortran.form, Some(SourceForm::Fixed));
    assert_eq!((fortran.fixed_line_length, fortran.free_line_length), (Some(132), Some(0)));
    assert_eq!(fortran.module_folder, Some("m".into()));
}
