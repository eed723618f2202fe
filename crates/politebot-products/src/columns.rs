//! The user's names for a feed's columns.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Field {
    Id,
    Name,
    Price,
    SalePrice,
    SaleDates,
    SaleStart,
    SaleEnd,
    Currency,
    Availability,
    Stock,
    Delivery,
    Url,
    TrackingUrl,
    Image,
}

const FIELDS: &[(Field, &str)] = &[
    (Field::Id, "id"),
    (Field::Name, "name"),
    (Field::Price, "price"),
    (Field::SalePrice, "sale_price"),
    (Field::SaleDates, "sale_dates"),
    (Field::SaleStart, "sale_start"),
    (Field::SaleEnd, "sale_end"),
    (Field::Currency, "currency"),
    (Field::Availability, "availability"),
    (Field::Stock, "in_stock"),
    (Field::Delivery, "delivery"),
    (Field::Url, "url"),
    (Field::TrackingUrl, "tracking_url"),
    (Field::Image, "images"),
];

/// Headers or XML elements to read in place of the usual ones.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Columns {
    pub(crate) mapped: Vec<(Field, String)>,
}

/// The text names no field of [`Columns::set`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown product field {0:?}: use one of {names}", names = field_names())]
pub struct UnknownField(String);

fn field_names() -> String {
    FIELDS.iter().map(|&(_, name)| name).collect::<Vec<_>>().join(", ")
}

impl Columns {
    /// Reads `field` from the column named `header`, in any letter case.
    ///
    /// The fields are `id`, `name`, `price`, `sale_price`, `sale_dates`, `sale_start`, `sale_end`,
    /// `currency`, `availability`, `in_stock` (a flag or a count), `delivery`, `url`,
    /// `tracking_url` and `images`, which may be set several times.
    pub fn set(&mut self, field: &str, header: &str) -> Result<(), UnknownField> {
        let wanted = field.trim().to_ascii_lowercase().replace([' ', '-'], "_");
        let wanted = if wanted == "image" { "images" } else { &wanted };
        let known = FIELDS.iter().find(|(_, name)| *name == wanted);
        let &(field, _) = known.ok_or_else(|| UnknownField(field.into()))?;
        self.mapped.retain(|&(mapped, _)| mapped != field || field == Field::Image);
        self.mapped.push((field, header.into()));
        Ok(())
    }
}
