//! The tray on macOS and Windows, whose menus belong to the main thread's event loop.

use super::{
    icon::{self, SIDE},
    menu::{Command, Item, Look},
};
use std::{
    collections::HashMap,
    sync::{Arc, mpsc::Sender},
};
use tabwire_base::{Error, Result};
use tao::{
    event::Event,
    event_loop::{ControlFlow, EventLoopBuilder},
};
use tray_icon::{
    Icon, TrayIcon, TrayIconBuilder,
    menu::{CheckMenuItem, IsMenuItem, Menu, MenuEvent, MenuId, MenuItem, PredefinedMenuItem, Submenu},
};

enum News {
    Look(Look),
    Chosen(MenuId),
    Ended,
}

/// Each item that is shown has an id of its own, so a click on a menu that has been replaced does nothing.
type Commands = HashMap<MenuId, Command>;

pub fn run(sender: Sender<Command>, serve: impl FnOnce(&dyn Fn(Look)) + Send + 'static) -> Result<()> {
    #[cfg_attr(windows, expect(unused_mut))]
    let mut events = EventLoopBuilder::with_user_event().build();
    #[cfg(target_os = "macos")]
    {
        use tao::platform::macos::{ActivationPolicy, EventLoopExtMacOS};
        events.set_activation_policy(ActivationPolicy::Accessory);
        // Without a sender that the system knows, the first notification would ask the user to find one.
        let _ = notify_rust::set_application("com.apple.finder");
    }
    let (from_menu, from_daemon) = (events.create_proxy(), events.create_proxy());
    MenuEvent::set_event_handler(Some(Arc::new(move |event: MenuEvent| {
        _ = from_menu.send_event(News::Chosen(event.id))
    })));
    std::thread::spawn(move || {
        serve(&|look| _ = from_daemon.send_event(News::Look(look)));
        let _ = from_daemon.send_event(News::Ended);
    });
    let (mut tray, mut commands) = (None, Commands::new());
    events.run(move |event, _, flow| {
        *flow = ControlFlow::Wait;
        match event {
            Event::UserEvent(News::Look(look)) => match show(&mut tray, &look) {
                Ok(shown) => commands = shown,
                Err(error) => tabwire_base::log(error),
            },
            Event::UserEvent(News::Chosen(id)) => _ = commands.get(&id).map(|command| sender.send(command.clone())),
            Event::UserEvent(News::Ended) => (tray, *flow) = (None, ControlFlow::Exit),
            _ => {}
        }
    })
}

fn show(tray: &mut Option<TrayIcon>, look: &Look) -> Result<Commands> {
    let (menu, mut commands) = (Menu::new(), Commands::new());
    for item in &look.items {
        menu.append(&*entry(item, &mut commands)?).map_err(Error::internal)?;
    }
    let tray = match tray {
        Some(tray) => tray,
        None => tray.insert(TrayIconBuilder::new().build().map_err(Error::internal)?),
    };
    tray.set_menu(Some(Box::new(menu)));
    let picture = Icon::from_rgba(icon::pixels(look.mood), SIDE, SIDE).map_err(Error::internal)?;
    tray.set_icon(Some(picture)).and_then(|()| tray.set_tooltip(Some(&look.state))).map_err(Error::internal)?;
    Ok(commands)
}

fn entry(item: &Item, commands: &mut Commands) -> Result<Box<dyn IsMenuItem>> {
    // A single one would mark an access key.
    let plain = |text: &str| text.replace('&', "&&");
    let (entry, command): (Box<dyn IsMenuItem>, _) = match item {
        Item::Line => (Box::new(PredefinedMenuItem::separator()), None),
        Item::Text(text) => (Box::new(MenuItem::new(plain(text), false, None)), None),
        Item::Button(text, command) => (Box::new(MenuItem::new(plain(text), true, None)), Some(command)),
        Item::Tick(text, is_on, command) => {
            (Box::new(CheckMenuItem::new(plain(text), true, *is_on, None)), Some(command))
        }
        Item::Menu(text, items) => {
            let menu = Submenu::new(plain(text), true);
            for item in items {
                menu.append(&*entry(item, commands)?).map_err(Error::internal)?;
            }
            (Box::new(menu), None)
        }
    };
    commands.extend(command.map(|command| (entry.id().clone(), command.clone())));
    Ok(entry)
}
