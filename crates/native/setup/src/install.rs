//! `tabmux install` and `tabmux uninstall`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use crate::{
    browser::Browser,
    extension, lasting,
    places::{Places, System},
    registration::Slot,
};

/// Register Tabmux with your browsers, and show which extension folder to load
#[derive(Args, Debug)]
#[command(after_help = "\
Examples:
  tabmux install
  tabmux install --browser brave --browser firefox
  tabmux install --user-data-dir ~/profiles/work")]
pub struct Install {
    #[command(flatten)]
    choice: Choice,
}

/// Remove Tabmux's registration from your browsers
#[derive(Args, Debug)]
#[command(after_help = "\
Examples:
  tabmux uninstall
  tabmux uninstall --browser firefox

Chrome shares its registration with Brave on macOS and Windows, and with Vivaldi on Windows.")]
pub struct Uninstall {
    #[command(flatten)]
    choice: Choice,
}

#[derive(Args, Debug)]
pub struct Choice {
    /// Only this profile folder, as given to a Chromium browser's own --user-data-dir
    #[arg(long, value_name = "DIR", conflicts_with = "browsers")]
    user_data_dir: Option<PathBuf>,
    /// Only this browser, whether or not it is found; may be repeated
    #[arg(long = "browser", value_name = "NAME", ignore_case = true)]
    browsers: Vec<Browser>,
}

impl Choice {
    pub fn to_register(&self, config_dir: &Path) -> Result<Vec<Slot>> {
        let slots = self.slots(config_dir, Slot::of_browsers_found)?;
        ensure!(
            !slots.is_empty(),
            "found none of Chrome, Chromium, Edge, Brave, Vivaldi and Firefox. \
             Name yours with --browser, or its profile folder with --user-data-dir"
        );
        Ok(slots)
    }

    fn slots(
        &self,
        config_dir: &Path,
        default: fn(&Places, &Path) -> Vec<Slot>,
    ) -> Result<Vec<Slot>> {
        if let Some(folder) = &self.user_data_dir {
            return Ok(vec![Slot::of_profile(folder)?]);
        }
        let places = Places::of_this_user()?;
        Ok(match self.browsers.as_slice() {
            [] => default(&places, config_dir),
            named => Slot::of_browsers(named, &places, config_dir),
        })
    }
}

impl Install {
    pub fn run(&self, config_dir: &Path) -> Result<()> {
        let slots = self.choice.to_register(config_dir)?;
        println!("{}", register(&slots, &lasting::binary(config_dir)?, config_dir)?);
        println!("Then run `tabmux connect CLIENT`, and check it all with `tabmux doctor`.");
        Ok(())
    }
}

/// Gives the steps that load the extension in those browsers.
pub fn register(slots: &[Slot], binary: &Path, config_dir: &Path) -> Result<String> {
    for slot in slots {
        slot.register(binary)?;
        println!("Registered with {}: {}", slot.browser.name(), slot.manifest.display());
    }
    let (builds, mut steps) = (extension::find_or_build(binary, config_dir)?, String::new());
    if slots.iter().any(|slot| slot.browser != Browser::Firefox) {
        steps += &format!(
            "\nOpen chrome://extensions, turn on Developer mode, choose \"Load unpacked\" and pick:\n  {}\n",
            builds.join("chrome").display()
        );
        steps += match Places::of_this_user().map(|places| places.system) {
            Ok(System::MacOs) => "To paste that path in the dialog, press Cmd-Shift-G.\n",
            Ok(System::Linux) => "To paste that path in the dialog, press Ctrl-L.\n",
            _ => "",
        };
    }
    if slots.iter().any(|slot| slot.browser == Browser::Firefox) {
        steps += &format!(
            "\nIn Firefox, open about:debugging, choose \"Load Temporary Add-on\" and pick:\n  {}\n",
            builds.join("firefox").join("manifest.json").display()
        );
    }
    Ok(steps)
}

impl Uninstall {
    pub fn run(&self, config_dir: &Path) -> Result<()> {
        let every =
            |places: &Places, dir: &Path| Slot::of_browsers(Browser::value_variants(), places, dir);
        let mut removed = false;
        for slot in self.choice.slots(config_dir, every)? {
            if slot.unregister()? {
                println!("Removed from {}: {}", slot.browser.name(), slot.manifest.display());
                removed = true;
            }
        }
        if !removed {
            println!("Tabmux was not registered.");
        }
        println!(
            "Remove the extension in the browser itself. Your settings stay in {}.",
            config_dir.display()
        );
        Ok(())
    }
}
