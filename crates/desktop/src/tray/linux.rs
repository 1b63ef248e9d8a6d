//! The tray as a status notifier item on D-Bus.

use super::{
    icon::{self, Mood, SIDE},
    menu::{self, Command, Item, Look},
};
use ksni::{
    MenuItem,
    blocking::TrayMethods,
    menu::{CheckmarkItem, StandardItem, SubMenu},
};
use std::sync::mpsc::Sender;
use tabwire_base::{Code, Error, Result};

struct Notifier {
    look: Look,
    commands: Sender<Command>,
}

pub fn run(commands: Sender<Command>, serve: impl FnOnce(&dyn Fn(Look))) -> Result<()> {
    // At login the panel may come later.
    let handle =
        Notifier { look: menu::look(None, false), commands }.assume_sni_available(true).spawn().map_err(|cause| {
            Error::new(Code::Unsupported, format!("there is no tray here: {cause}"), "use `tabwire dashboard`")
        })?;
    serve(&|look| _ = handle.update(|notifier| notifier.look = look));
    Ok(())
}

fn entry(item: &Item) -> MenuItem<Notifier> {
    let sending = |command: &Command| {
        let command = command.clone();
        Box::new(move |notifier: &mut Notifier| _ = notifier.commands.send(command.clone()))
    };
    // A single one would mark an access key.
    let plain = |text: &str| text.replace('_', "__");
    match item {
        Item::Line => MenuItem::Separator,
        Item::Text(text) => StandardItem { label: plain(text), enabled: false, ..Default::default() }.into(),
        Item::Button(text, command) => {
            StandardItem { label: plain(text), activate: sending(command), ..Default::default() }.into()
        }
        Item::Tick(text, checked, command) => {
            CheckmarkItem { label: plain(text), checked: *checked, activate: sending(command), ..Default::default() }
                .into()
        }
        Item::Menu(text, items) => {
            SubMenu { label: plain(text), submenu: items.iter().map(entry).collect(), ..Default::default() }.into()
        }
    }
}

impl ksni::Tray for Notifier {
    const MENU_ON_ACTIVATE: bool = true;

    fn id(&self) -> String {
        "tabwire".into()
    }

    fn title(&self) -> String {
        "tabwire".into()
    }

    fn status(&self) -> ksni::Status {
        if self.look.mood == Mood::Asking { ksni::Status::NeedsAttention } else { ksni::Status::Active }
    }

    fn icon_pixmap(&self) -> Vec<ksni::Icon> {
        let mut data = icon::pixels(self.look.mood);
        data.chunks_mut(4).for_each(|pixel| pixel.rotate_right(1));
        vec![ksni::Icon { width: SIDE.cast_signed(), height: SIDE.cast_signed(), data }]
    }

    fn attention_icon_pixmap(&self) -> Vec<ksni::Icon> {
        self.icon_pixmap()
    }

    fn tool_tip(&self) -> ksni::ToolTip {
        ksni::ToolTip { title: self.look.state.clone(), ..Default::default() }
    }

    fn menu(&self) -> Vec<MenuItem<Self>> {
        self.look.items.iter().map(entry).collect()
    }
}
