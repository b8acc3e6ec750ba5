id: grism_sink_c
label: Grism Sink
category: '[Core]/Instrumentation'
flags: [python]

parameters:
- id: wintype
  label: Window Type
  dtype: raw
  default: window.WIN_BLACKMAN_hARRIS
  options: [window.WIN_BLACKMAN_hARRIS, window.WIN_HAMMING, window.WIN_HANN, window.WIN_BLACKMAN,
            window.WIN_RECTANGULAR, window.WIN_KAISER, window.WIN_FLATTOP]
  option_labels: [Blackman-Harris, Hamming, Hann, Blackman, Rectangular, Kaiser, Flat-top]
  hide: part
- id: freq_center
  label: Center Frequency (Hz)
  dtype: real
  default: '0'
- id: freq_span
  label: Span (Hz)
  dtype: real
  default: samp_rate
- id: options
  label: Options for grism view
  dtype: string
  default: ''
  hide: part
- id: embed
  label: Show In
  dtype: enum
  default: 'False'
  options: ['False', 'True']
  option_labels: [Its own window, The Qt window]
  hide: part
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  hide: ${ 'part' if embed == 'True' else 'all' }

inputs:
- domain: stream
  dtype: complex

outputs:
- domain: message
  id: freq
  optional: true

templates:
  imports: |-
    from gnuradio import grism
    from gnuradio.fft import window
  make: |-
    % if embed == 'True':
    grism.qt_sink_c(options=${options})
    ${gui_hint() % ('self.%s.widget' % id)}
    % else:
    grism.glfw_sink_c(options=${options})
    % endif
    self.${id}.set_fft_window(${wintype})
    self.${id}.set_frequency_range(${freq_center}, ${freq_span})
  callbacks:
  - set_fft_window(${wintype})
  - set_frequency_range(${freq_center}, ${freq_span})

documentation: |-
  A real-time spectrum analyser on any OpenCL device. A click or a typed frequency sends
  (freq . hertz) from the freq port. In the window, ? lists the keys.

  Options for grism view are such as --fft-size 8192 or --level -30 --out events.

file_format: 1
