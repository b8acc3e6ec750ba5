#include <algorithm>
#include <cmath>

#include "io/images/codecs.hpp"
#include "io/images/tiff_page.hpp"
#include "io/numbers.hpp"
#include "support/text.hpp"

namespace grism::io {
namespace {

using std::uint16_t, std::uint32_t;

/// What follows `key` in a description, up to the end of its line or a quotation mark.
std::string value_after(std::string_view description, std::string_view key) {
  const std::size_t at = description.find(key);
  if (at == std::string_view::npos) return {};
  description.remove_prefix(at + key.size());
  return std::string(description.substr(0, description.find_first_of("\n\"")));
}

/// What the pages of a microscope's file stand for, by ImageJ's or OME's description.
struct PageOrder {
  explicit PageOrder(std::string_view description) {
    const bool imagej = description.starts_with("ImageJ=");
    const auto count = [&](const char* imagej_key, const char* ome_key) -> std::size_t {
      return parse_count(value_after(description, imagej ? imagej_key : ome_key)).value_or(1);
    };
    channels = count("\nchannels=", " SizeC=\"");
    slices = count("\nslices=", " SizeZ=\"");
    times = count("\nframes=", " SizeT=\"");
    claimed = imagej ? count("\nimages=", "") : 1;
    channels_fastest = imagej || contains(description, "DimensionOrder=\"XYC");
  }

  std::size_t channels, slices, times, claimed;
  bool channels_fastest;
};

TiffNotes notes_of(const TiffHandle& tiff, std::string_view description) {
  TiffNotes notes{tiff.field<float>(TIFFTAG_XRESOLUTION), tiff.field<float>(TIFFTAG_YRESOLUTION),
                  tiff.field<uint16_t>(TIFFTAG_RESOLUTIONUNIT)};
  for (const std::string key : {"unit=", "yunit=", "zunit=", "spacing=", "finterval="}) {
    const std::string value = value_after(description, "\n" + key);
    if (!value.empty()) notes.calibration += fmt::format("{}{}\n", key, value);
  }
  return notes;
}

/// Every page but thumbnails, as planes.
Image read_pages(const TiffHandle& tiff, std::size_t file_bytes) {
  Image stack;
  ImageFormat first;
  std::size_t pages = 0;
  while (true) {
    if ((tiff.field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0) {
      Image page = read_tiff_page(tiff, file_bytes);
      if (pages++ == 0) first = page.format;
      if (page.format != first) {
        refuse("page {} of the TIFF ({}) differs from the first ({}) in size or type", pages,
               image::shape_text(page.format.shape), image::shape_text(first.shape));
      }
      stack.format = first;
      if (pages > 1) stack.format.shape.insert(stack.format.shape.begin(), pages);
      check_claim(stack.format, file_bytes, tiff_expansion(tiff));
      stack.bytes.insert(stack.bytes.end(), page.bytes.begin(), page.bytes.end());
    }
    if (TIFFLastDirectory(tiff) != 0) break;
    tiff.check(TIFFReadDirectory(tiff) == 1);
  }
  if (pages == 0) refuse("the TIFF holds only thumbnails");
  return stack;
}

Image pages_to_channels(const Image& pages, const PageOrder& order) {
  Image image{pages.format, std::vector<std::byte>(pages.bytes.size())};
  Shape& shape = image.format.shape;
  const std::size_t size = image::type_of(pages.format.sample).bytes;
  const std::size_t planes = shape[0] / order.channels, pixels = shape[1] * shape[2];
  image::for_each_index({planes, order.channels, pixels}, [&](image::Extent at) {
    const std::size_t page =
        order.channels_fastest ? at[0] * order.channels + at[1] : at[1] * planes + at[0];
    std::copy_n(&pages.bytes[(page * pixels + at[2]) * size], size,
                &image.bytes[((at[0] * pixels + at[2]) * order.channels + at[1]) * size]);
  });
  image.format.channels = order.channels;
  shape[0] = planes;
  if (planes == 1) shape.erase(shape.begin());
  return image;
}

void describe_page(const TiffHandle& tiff, const ImageFormat& format, std::size_t channels,
                   const TiffNotes& notes) {
  const image::Extent extent = image::extent_of(format.shape);
  const image::SampleType& type = image::type_of(format.sample);
  const auto set = [&](ttag_t tag, auto... values) {
    tiff.check(TIFFSetField(tiff, tag, values...) == 1);
  };
  const std::size_t colours = channels >= 3 ? 3 : 1;
  set(TIFFTAG_IMAGEWIDTH, static_cast<uint32_t>(extent[2]));
  set(TIFFTAG_IMAGELENGTH, static_cast<uint32_t>(extent[1]));
  set(TIFFTAG_ROWSPERSTRIP, static_cast<uint32_t>(extent[1]));
  set(TIFFTAG_SAMPLESPERPIXEL, static_cast<int>(channels));
  set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * type.bytes));
  set(TIFFTAG_SAMPLEFORMAT, type.kind == 'f'   ? SAMPLEFORMAT_IEEEFP
                            : type.kind == 'i' ? SAMPLEFORMAT_INT
                                               : SAMPLEFORMAT_UINT);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_PHOTOMETRIC, colours == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  if (std::vector<uint16_t> extras(channels - colours); !extras.empty()) {
    if (format.alpha) extras.back() = EXTRASAMPLE_UNASSALPHA;
    set(TIFFTAG_EXTRASAMPLES, static_cast<int>(extras.size()), extras.data());
  }
  if (std::isnormal(notes.x_resolution) && std::isnormal(notes.y_resolution)) {
    set(TIFFTAG_XRESOLUTION, double{notes.x_resolution});
    set(TIFFTAG_YRESOLUTION, double{notes.y_resolution});
    set(TIFFTAG_RESOLUTIONUNIT, int{notes.resolution_unit});
  }
}

}  // namespace

ImageFile decode_tiff(std::string_view file) {
  const TiffHandle tiff(file);
  const std::string description = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  const PageOrder order(description);
  if (order.slices > 1 && order.times > 1) {
    refuse("the TIFF holds {} stacks of {} planes; save each stack as a file of its own",
           order.times, order.slices);
  }
  const TiffNotes notes = notes_of(tiff, description);
  ImageFile stack{read_pages(tiff, file.size()), false, notes};
  const std::size_t pages = image::extent_of(stack.image.format.shape)[0];
  if (pages < order.claimed) {
    refuse(
        "the TIFF describes {} images but lists {}: it is cut short, or ImageJ saved it past "
        "4 GiB; save it as BigTIFF",
        order.claimed, pages);
  }
  stack.notes.time_series = order.times > 1;
  stack.notes.channel_pages =
      order.channels > 1 && stack.image.format.channels == 1 && pages % order.channels == 0;
  if (stack.notes.channel_pages) stack.image = pages_to_channels(stack.image, order);
  return stack;
}

std::string encode_tiff(const ImageView& image, const TiffNotes& notes) {
  const ImageFormat& format = image.format;
  const image::Extent extent = image::extent_of(format.shape);
  const std::size_t size = image::type_of(format.sample).bytes;
  const std::size_t pages_a_plane = notes.channel_pages ? format.channels : 1;
  const std::size_t pages = extent[0] * pages_a_plane;
  std::string description;
  if (notes.channel_pages || notes.time_series || !notes.calibration.empty()) {
    // With a count of images, ImageJ would take the pages to follow each other without a gap.
    description =
        fmt::format("ImageJ=1.11a\nchannels={}\n{}={}\n{}", pages_a_plane,
                    notes.time_series ? "frames" : "slices", extent[0], notes.calibration);
  }
  const std::size_t most_bytes = image.bytes.size() + 512 * (pages + 1);
  std::string file;
  file.reserve(most_bytes);
  {
    const TiffHandle tiff(file, most_bytes >> 32 == 0 ? "w" : "w8");
    std::vector<std::byte> page(image.bytes.size() / pages);
    for (std::size_t i = 0; i < pages; ++i) {
      const std::byte* from = &image.bytes[(i - i % pages_a_plane) * page.size()];
      if (pages_a_plane == 1) std::copy_n(from, page.size(), page.data());
      for (std::size_t at = 0; pages_a_plane > 1 && at < page.size(); at += size) {
        std::copy_n(from + at * pages_a_plane + i % pages_a_plane * size, size, &page[at]);
      }
      describe_page(tiff, format, format.channels / pages_a_plane, notes);
      if (i == 0 && !description.empty()) {
        TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description.c_str());
      }
      tiff.check(TIFFWriteEncodedStrip(tiff, 0, page.data(), std::ssize(page)) >= 0 &&
                 TIFFWriteDirectory(tiff) == 1);
    }
  }
  return file;
}

}  // namespace grism::io
