use sycamore::{prelude::*, web::tags};

#[derive(Clone, Copy)]
pub enum Icon {
    Back,
    Chat,
    Clear,
    Close,
    Code,
    Copy,
    Download,
    Edit,
    Flask,
    Globe,
    Jump,
    Exchange,
    Play,
    Plus,
    Reload,
    Server,
    Sliders,
    Tool,
    Trash,
    Upload,
    Warning,
}

impl Icon {
    /// Strokes on a grid of 16.
    fn strokes(self) -> &'static str {
        match self {
            Self::Back => "M10 3 5 8l5 5",
            Self::Chat => "M2.5 3h11v8H7.5l-3 2.5V11h-2z",
            Self::Clear => "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM4.2 4.2l7.6 7.6",
            Self::Close => "M4 4l8 8M12 4l-8 8",
            Self::Code => "M5 4.5 1.5 8 5 11.5M11 4.5 14.5 8 11 11.5M9 3 7 13",
            Self::Copy => "M5.5 5.5h8v8h-8zM2.5 10.5v-8h8",
            Self::Download => "M8 2.5v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
            Self::Edit => "M2.5 13.5l.7-3.2 7.8-7.8 2.5 2.5-7.8 7.8zM9.5 4 12 6.5",
            Self::Flask => "M5.5 2.5h5M6.5 2.5v4l-4 7h11l-4-7v-4M4.5 10h7",
            Self::Globe => {
                "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM2 8h12M8 2c-3.3 3-3.3 9 0 12 3.3-3 3.3-9 0-12z"
            }
            Self::Jump => "M7 3.5H3V13h9.5V9M9.5 2.5h4v4M13.5 2.5 7.5 8.5",
            Self::Exchange => "M2.5 5.5h11l-3-3M13.5 10.5h-11l3 3",
            Self::Play => "M4.5 3v10l8-5z",
            Self::Plus => "M8 3v10M3 8h10",
            Self::Reload => "M13 9a5.1 5.1 0 1 1-.5-3.5M13 2.5v3.3H9.7",
            Self::Server => "M2.5 2.5h11V7h-11zM2.5 9h11v4.5h-11zM5 4.75h.1M5 11.25h.1",
            Self::Sliders => {
                "M2 5h6.5M12 5h2M2 11h2M7.5 11H14M8.5 3.2H12v3.6H8.5zM4 9.2h3.5v3.6H4z"
            }
            Self::Tool => "M9 1.5 3 9h4.5L7 14.5 13 7H8.5z",
            Self::Trash => "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
            Self::Upload => "M8 10.5v-8M4.5 6 8 2.5 11.5 6M3 13.5h10",
            Self::Warning => "M8 2.2 1.5 13.5h13zM8 6.5v3M8 11.5v.1",
        }
    }
}

pub fn icon(icon: Icon) -> View {
    tags::svg()
        .attr("class", "icon")
        .attr("viewBox", "0 0 16 16")
        .attr("aria-hidden", "true")
        .children(tags::path().attr("d", icon.strokes()))
        .into()
}
