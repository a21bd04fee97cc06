//! The names by which settings and files choose the built-in parts.

/// Gives an enum `ALL`, `name`, `Display` and `FromStr`. A name stands for its variant's usual
/// settings; letter case, and `_` for `-`, do not matter. The variants that are listed after a
/// semicolon take their one number after a colon, as in `huber:0.5`.
macro_rules! names {
    (
        $kind:ident, $what:literal: $($name:literal => $value:expr,)*
        $(; $($variant:ident { $number:ident }),*)?
    ) => {
        impl $kind {
            /// Every built-in one, with its usual settings.
            pub const ALL: &[Self] = &[$($value),*];

            /// The name that [`str::parse`] takes.
            pub fn name(&self) -> &'static str {
                use std::mem::discriminant;
                let at = Self::ALL.iter().position(|one| discriminant(one) == discriminant(self));
                [$($name),*][at.expect("every variant is named")]
            }
        }

        impl std::fmt::Display for $kind {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self {
                    $($(Self::$variant { $number } if !Self::ALL.contains(self) => {
                        f.pad(&format!("{}:{}", self.name(), $number))
                    })*)?
                    _ => f.pad(self.name()),
                }
            }
        }

        impl std::str::FromStr for $kind {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                $($(if let Some((name, number)) = text.split_once(':')
                    && let (Ok(Self::$variant { .. }), Ok($number)) = (name.parse(), number.parse())
                {
                    return Ok(Self::$variant { $number });
                })*)?
                match text.to_ascii_lowercase().replace('_', "-").as_str() {
                    $($name => Ok($value),)*
                    _ => Err($crate::Error::Setting {
                        name: $what,
                        value: format!("{text:?}"),
                        allowed: format!("one of {}", [$($name),*].join(", ")),
                    }),
                }
            }
        }
    };
}
pub(crate) use names;
