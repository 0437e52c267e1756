use veduta_imaging::Region;

/// A rectangle of pixels. Its right and bottom lie just outside it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Area {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl Area {
    pub fn of_size((width, height): (u32, u32)) -> Self {
        Self::from([0, 0, width, height])
    }

    pub fn width(self) -> i32 {
        self.right - self.left
    }

    pub fn height(self) -> i32 {
        self.bottom - self.top
    }

    pub fn size(self) -> i64 {
        i64::from(self.width().max(0)) * i64::from(self.height().max(0))
    }

    pub fn middle(self) -> (i32, i32) {
        (self.left.midpoint(self.right), self.top.midpoint(self.bottom))
    }

    #[inline]
    pub fn holds(self, (x, y): (i32, i32)) -> bool {
        (self.left..self.right).contains(&x) && (self.top..self.bottom).contains(&y)
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// What both cover. Where they are apart, its width or height is minus the gap.
    pub fn within(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    pub fn padded(self, across: i32, down: i32) -> Self {
        Self {
            left: self.left - across,
            top: self.top - down,
            right: self.right + across,
            bottom: self.bottom + down,
        }
    }

    pub fn moved(self, across: i32, down: i32) -> Self {
        Self {
            left: self.left + across,
            top: self.top + down,
            right: self.right + across,
            bottom: self.bottom + down,
        }
    }

    /// How much of it lies in `other`, from 0 to 1.
    pub fn share_in(self, other: Self) -> f32 {
        self.within(other).size() as f32 / self.size().max(1) as f32
    }

    pub fn shares_row(self, other: Self) -> bool {
        self.within(other).height() * 2 > self.height().min(other.height())
    }

    pub fn region(self) -> Region {
        [self.left, self.top, self.width(), self.height()].map(|length| length.max(0) as u32)
    }
}

impl From<Region> for Area {
    fn from(region: Region) -> Self {
        let [left, top, width, height] = region.map(|length| length as i32);
        Self { left, top, right: left + width, bottom: top + height }
    }
}
